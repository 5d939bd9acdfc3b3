//! Calls `seal_commit_phase2` of pysupraseal-proofs-api, for sector 1 of miner 1000.
//!
//! It reads the JSON of commit phase 1 from the file that is its argument, as filecoin-ffi would be
//! given it. It prints JSON: the call's seconds, the peak of the process, and the proof in hex.

use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result};
use pysupraseal_filecoin::sectors::PROVER;
use pysupraseal_proofs_api::seal::seal_commit_phase2;
use serde_json::json;

fn main() -> Result<()> {
    let text = fs::read(env::args_os().nth(1).context("give a file")?)?;
    let output = serde_json::from_slice(&text)?;
    let started = Instant::now();
    let proof = seal_commit_phase2(output, PROVER, 1.into())?.proof;
    let seconds = started.elapsed().as_secs_f64();
    let status = fs::read_to_string("/proc/self/status")?;
    let (_, peak) = status.split_once("VmHWM:").context("no peak")?;
    let peak: u64 = peak.split_whitespace().next().unwrap_or_default().parse()?;
    let facts =
        json!({ "seconds": seconds, "peak_bytes": peak << 10, "proof": hex::encode(proof) });
    println!("{facts}");
    Ok(())
}
