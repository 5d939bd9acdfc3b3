//! Sealing. The daemon does commit phase 2 of an interactive or synthetic PoRep.

use anyhow::Result;
use base64::prelude::{Engine, BASE64_STANDARD};
pub use published::seal::*;
use published::{ApiFeature, ProverId, SectorId};

use crate::daemon::SubmitProofRequest;
use crate::job::{miner_id, Job, Kind};
use crate::route::Route;

/// Proves a sector's replication, from the output of [`seal_commit_phase1`].
pub fn seal_commit_phase2(
    phase1_output: SealCommitPhase1Output,
    prover_id: ProverId,
    sector_id: SectorId,
) -> Result<SealCommitPhase2Output> {
    let proof_type = phase1_output.registered_proof;
    if !proof_type.feature_enabled(ApiFeature::NonInteractivePoRep) {
        let jobs = || Ok(vec![job(&phase1_output, &prover_id, sector_id.into())?]);
        if let Some(proof) = Route::of(Kind::Porep)?.prove(jobs)? {
            return Ok(SealCommitPhase2Output { proof });
        }
    }
    published::seal::seal_commit_phase2(phase1_output, prover_id, sector_id)
}

fn job(output: &SealCommitPhase1Output, prover_id: &ProverId, sector_number: u64) -> Result<Job> {
    let request = SubmitProofRequest {
        proof_kind: Kind::Porep as i32,
        registered_proof: output.registered_proof as u64,
        miner_id: miner_id(prover_id)?,
        sector_number,
        vanilla_proof: envelope(output, sector_number)?.into(),
        ..Default::default()
    };
    let partitions = output.registered_proof.partitions().into();
    Ok(Job {
        request,
        partitions,
    })
}

/// JSON, inside base64, inside JSON. The outer one needs no escapes, so serde need not scan it.
fn envelope(output: &SealCommitPhase1Output, sector_number: u64) -> Result<String> {
    let size = u64::from(output.registered_proof.sector_size());
    let mut text = format!(r#"{{"SectorNum":{sector_number},"SectorSize":{size},"Phase1Out":""#);
    BASE64_STANDARD.encode_string(serde_json::to_vec(output)?, &mut text);
    text.push_str(r#""}"#);
    Ok(text)
}
