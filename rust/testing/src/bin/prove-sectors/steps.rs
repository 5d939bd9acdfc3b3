//! The steps that all four checks have in common.

use std::path::Path;
use std::time::Instant;

use anyhow::{ensure, Context, Result};
use bellperson::Circuit;
use blstrs::Scalar;
use testing::Trapdoor;

pub fn timed<T>(step: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    let result = work().with_context(|| format!("{step} failed"))?;
    println!("  {step:<36}{:8.2} s", started.elapsed().as_secs_f64());
    Ok(result)
}

pub fn generate_parameters<C: Circuit<Scalar>>(blank: impl Fn() -> C, path: &Path) -> Result<()> {
    timed("parameters", || {
        testing::write_parameters(blank, &Trapdoor::random(), path)
    })
}

/// A verifier must accept the proof for the value it was made for, and for no other.
pub fn verify_only_for(
    step: &str,
    value: [u8; 32],
    verify: impl Fn([u8; 32]) -> Result<bool>,
) -> Result<()> {
    timed(step, || {
        ensure!(verify(value)?, "the proof was rejected");
        let mut other = value;
        other[0] ^= 1;
        ensure!(
            !verify(other)?,
            "the proof was accepted for another statement"
        );
        Ok(())
    })
}
