//! The output of commit phase 1 in the form that rust/filecoin/src/kinds/porep/output.rs reads.
//!
//! Curio's JSON would be five times as large, and take most of this crate's time and memory.

use std::collections::BTreeMap;

use anyhow::Result;
use published::seal::{SealCommitPhase1Output, VanillaSealProof};
use serde::Serialize;

/// With the form's version.
const MAGIC: &[u8] = b"pysupraseal-c1\0\x01";

pub fn pack(output: &SealCommitPhase1Output, sector_number: u64) -> Result<Vec<u8>> {
    use VanillaSealProof::*;
    match &output.vanilla_proofs {
        StackedDrg2KiBV1(all) => pack_shaped(output, sector_number, "2KiB", all),
        StackedDrg8MiBV1(all) => pack_shaped(output, sector_number, "8MiB", all),
        StackedDrg512MiBV1(all) => pack_shaped(output, sector_number, "512MiB", all),
        StackedDrg32GiBV1(all) => pack_shaped(output, sector_number, "32GiB", all),
        StackedDrg64GiBV1(all) => pack_shaped(output, sector_number, "64GiB", all),
    }
}

fn pack_shaped(
    output: &SealCommitPhase1Output,
    sector_number: u64,
    size: &str,
    partitions: &[Vec<impl Serialize>],
) -> Result<Vec<u8>> {
    let mut numbers = 0u32..;
    let indices: Vec<Vec<u32>> = (partitions.iter())
        .map(|answers| numbers.by_ref().take(answers.len()).collect())
        .collect();
    let head = (
        sector_number,
        format!("{:?}", output.registered_proof),
        BTreeMap::from([(format!("StackedDrg{size}V1"), indices)]),
        (output.comm_r, output.comm_d, output.replica_id),
        (output.seed, output.ticket),
        u64::from(numbers.start),
    );
    let mut bytes = MAGIC.to_vec();
    bincode::serialize_into(&mut bytes, &head)?;
    for answer in partitions.iter().flatten() {
        bincode::serialize_into(&mut bytes, &bincode::serialized_size(answer)?)?;
        bincode::serialize_into(&mut bytes, answer)?;
    }
    Ok(bytes)
}
