//! SnapDeals. The daemon proves an update.

use std::path::Path;

use anyhow::Result;
use filecoin_proofs::EmptySectorUpdateProof;
pub use published::update::*;
use published::{Commitment, PartitionProofBytes, RegisteredUpdateProof};

use crate::daemon::SubmitProofRequest;
use crate::job::{Job, Kind};
use crate::route::Route;

/// Proves an update, from the output of [`generate_partition_proofs`].
pub fn generate_empty_sector_update_proof_with_vanilla(
    registered_proof: RegisteredUpdateProof,
    vanilla_proofs: Vec<PartitionProofBytes>,
    comm_r_old: Commitment,
    comm_r_new: Commitment,
    comm_d_new: Commitment,
) -> Result<EmptySectorUpdateProof> {
    let jobs = || {
        let payload = vanilla_proofs.iter().map(|each| each.0.clone().into());
        let request = SubmitProofRequest {
            proof_kind: Kind::SnapDeals as i32,
            registered_proof: registered_proof as u64,
            vanilla_proofs: payload.collect(),
            comm_r_old: comm_r_old.into(),
            comm_r_new: comm_r_new.into(),
            comm_d_new: comm_d_new.into(),
            ..Default::default()
        };
        Ok(vec![Job::of_partitions(request, vanilla_proofs.len())])
    };
    match Route::of(Kind::SnapDeals)?.prove(jobs)? {
        Some(proof) => Ok(EmptySectorUpdateProof(proof)),
        None => published::update::generate_empty_sector_update_proof_with_vanilla(
            registered_proof,
            vanilla_proofs,
            comm_r_old,
            comm_r_new,
            comm_d_new,
        ),
    }
}

/// Proves an update, from the old replica and the new one.
#[allow(clippy::too_many_arguments)]
pub fn generate_empty_sector_update_proof<R, S, T, U>(
    registered_proof: RegisteredUpdateProof,
    comm_r_old: Commitment,
    comm_r_new: Commitment,
    comm_d_new: Commitment,
    sector_key_path: R,
    sector_key_cache_path: S,
    replica_path: T,
    replica_cache_path: U,
) -> Result<EmptySectorUpdateProof>
where
    R: AsRef<Path>,
    S: AsRef<Path>,
    T: AsRef<Path>,
    U: AsRef<Path>,
{
    let vanilla_proofs = generate_partition_proofs(
        registered_proof,
        comm_r_old,
        comm_r_new,
        comm_d_new,
        sector_key_path,
        sector_key_cache_path,
        replica_path,
        replica_cache_path,
    )?;
    generate_empty_sector_update_proof_with_vanilla(
        registered_proof,
        vanilla_proofs,
        comm_r_old,
        comm_r_new,
        comm_d_new,
    )
}
