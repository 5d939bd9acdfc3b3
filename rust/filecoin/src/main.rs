//! The program pysupraseal-filecoin.

use std::process::ExitCode;

use pysupraseal_filecoin::challenges::Draw;
use pysupraseal_filecoin::program::{run, Allocator};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> ExitCode {
    run(Draw::AsTheNetwork)
}
