//! filecoin-proofs-api, with its Groth16 proofs made by the daemon that `PYSUPRASEAL_DAEMON` names.
//!
//! Every item has the published crate's name and signature, and most are the published ones.
//! docs/filecoin.md has the steps and the settings.

pub mod post;
pub mod seal;
pub mod update;

mod daemon;
mod job;
mod packed;
mod replica;
mod route;
mod settings;

pub use published::*;
pub use replica::PrivateReplicaInfo;
