//! Filecoin's four proofs, taken apart into what pysupraseal needs: the constraints of a circuit,
//! the witness of a partition, and the verdict on the finished proof.

mod aggregate;
pub mod challenges;
mod fault;
pub mod kinds;
mod node;
pub mod partition;
mod path;
pub mod program;
pub mod recorder;
pub mod registry;
pub mod samples;
pub mod scalars;
pub mod sectors;
pub mod verifier;
mod witness;
