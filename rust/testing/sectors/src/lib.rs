//! Each of Filecoin's four proofs for 2 KiB sectors, made and checked by its published crates.
//!
//! Every check writes fresh parameters into the folder that `FIL_PROOFS_PARAMETER_CACHE` names,
//! replacing any that are there, and prints the time of each step.

mod porep;
mod post;
mod snap_deals;
mod steps;

pub use porep::check_porep;
pub use post::{check_window_post, check_winning_post};
pub use snap_deals::check_snap_deals;
