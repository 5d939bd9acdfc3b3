//! Valid vanilla proofs for sectors of any size, without sealing one.
//!
//! A sparse sector has only the nodes that its proofs show. Filecoin's crates do all the hashing.

mod pattern;
mod porep;
mod post;
mod snap_deals;
mod tree;

pub use porep::commit_phase1;
pub use post::answers;
pub use snap_deals::{update, Update};
