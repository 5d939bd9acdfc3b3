//! Sectors of 2 KiB, sealed by Filecoin's published crates, for samples and tests.

mod sector;
mod vanilla;

pub use sector::{porep_config, Sealed, Staged, Tree, PROVER, SEED, TICKET};
