//! pysupraseal-filecoin, except that it draws every PoRep's challenges from the seed.
//!
//! A non-interactive PoRep's come from comm_r, so only a sector that was really sealed can answer
//! them. With this program, a sparse sector of any size takes a daemon through the same work.

use std::process::ExitCode;

use pysupraseal_filecoin::{challenges::Draw, program};

#[global_allocator]
static ALLOCATOR: program::Allocator = program::Allocator;

fn main() -> ExitCode {
    program::run(Draw::FromTheSeed)
}
