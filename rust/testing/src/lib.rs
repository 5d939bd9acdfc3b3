//! Circuits, witnesses and development parameters for the tests.

mod circuit;
mod fixed_base;
mod listing;
mod parameters;
mod qap;
#[cfg(feature = "suite")]
mod setup;
mod synthesis;
mod witness;

pub use circuit::{Shape, TestCircuit};
pub use listing::{listing, quoted};
pub use parameters::{write_parameters, Trapdoor};
pub use qap::row_count;
#[cfg(feature = "suite")]
pub use setup::{NativeRun, Setup};
pub use witness::{Bitmap, Witness};
