//! The part that both `supraseal-c2` variants share. Depend on one of those, not on this crate.
//!
//! bellperson fixes the signatures: the generics have no bounds, safe functions take raw pointers,
//! and proving returns nothing. So sizes are checked at run time, and a failure is a panic.

mod assignment;
mod batch;
mod checks;
mod error;
mod ffi;
mod mutex;
mod panic;
mod prove;
mod srs;

pub use assignment::Assignment;
pub use batch::Batch;
pub use error::Error;
pub use mutex::{alloc_gpu_mutex, free_gpu_mutex};
pub use prove::{
    drop_pending_proof, finish_groth16_proof, generate_groth16_proofs, prove, start, Placement,
};
pub use srs::SRS;
