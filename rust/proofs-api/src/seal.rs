//! Sealing. The daemon does commit phase 2 of every form of PoRep.

use anyhow::Result;
pub use published::seal::*;
use published::{ApiFeature, ProverId, SectorId};

use crate::daemon::SubmitProofRequest;
use crate::job::{miner_id, Job, Kind};
use crate::packed::pack;
use crate::route::Route;

/// Proves a sector's replication, from the output of [`seal_commit_phase1`].
pub fn seal_commit_phase2(
    phase1_output: SealCommitPhase1Output,
    prover_id: ProverId,
    sector_id: SectorId,
) -> Result<SealCommitPhase2Output> {
    let jobs = || Ok(vec![job(&phase1_output, &prover_id, sector_id.into())?]);
    match Route::of(Kind::Porep)?.prove(jobs)? {
        Some(proof) => Ok(SealCommitPhase2Output { proof }),
        None => published::seal::seal_commit_phase2(phase1_output, prover_id, sector_id),
    }
}

fn job(output: &SealCommitPhase1Output, prover_id: &ProverId, sector_number: u64) -> Result<Job> {
    let request = SubmitProofRequest {
        proof_kind: Kind::Porep as i32,
        registered_proof: output.registered_proof as u64,
        miner_id: miner_id(prover_id)?,
        sector_number,
        vanilla_proof: pack(output, sector_number)?.into(),
        ..Default::default()
    };
    let proof_type = output.registered_proof;
    let partitions = proof_type.partitions().into();
    Ok(
        if proof_type.feature_enabled(ApiFeature::NonInteractivePoRep) {
            Job::of_aggregate(request, partitions)
        } else {
            Job::of_partitions(request, partitions)
        },
    )
}
