//! The published supraseal-c2 in one archive, which `make peer` links as a shared object.

// Its C++ calls blst, which is linked only if some Rust names it.
use blst as _;
pub use supraseal_c2::SRS;
