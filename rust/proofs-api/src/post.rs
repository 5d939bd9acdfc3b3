//! The proofs of spacetime. Sectors are read here, and the daemon proves their answers.

use std::collections::BTreeMap;

use anyhow::Result;
use prost::bytes::Bytes;
pub use published::post::*;
use published::{
    ApiVersion, ChallengeSeed, PartitionSnarkProof, PoStType, ProverId, RegisteredPoStProof,
    SectorId, SnarkProof,
};

use crate::daemon::SubmitProofRequest;
use crate::job::{miner_id, Job, Kind};
use crate::replica::{self, PrivateReplicaInfo, Replicas};
use crate::route::Route;

/// A full partition's vanilla proofs are over 60 MB, and the daemon takes 256 MiB in a message.
const MOST_PARTITIONS_PER_JOB: usize = 3;

type Proofs = Vec<(RegisteredPoStProof, SnarkProof)>;

/// Answers the challenges of one sector. The daemon has no part in it.
pub fn generate_single_vanilla_proof(
    proof_type: RegisteredPoStProof,
    sector_id: SectorId,
    replica: &PrivateReplicaInfo,
    challenges: &[u64],
) -> Result<Vec<u8>> {
    let replica = replica.published();
    published::post::generate_single_vanilla_proof(proof_type, sector_id, &replica, challenges)
}

/// Proves a WinningPoSt, from the challenged sector's files.
pub fn generate_winning_post(
    randomness: &ChallengeSeed,
    replicas: &BTreeMap<SectorId, PrivateReplicaInfo>,
    prover_id: ProverId,
) -> Result<Proofs> {
    match sole_type(replicas, PoStType::Winning) {
        Some(proof_type) if replicas.len() == 1 && Route::of(Kind::WinningPost)?.has_daemon() => {
            let vanilla = replica::vanilla_proofs(proof_type, randomness, replicas, prover_id)?;
            generate_winning_post_with_vanilla(proof_type, randomness, prover_id, &vanilla)
        }
        _ => {
            let replicas = replica::published_all(replicas);
            published::post::generate_winning_post(randomness, &replicas, prover_id)
        }
    }
}

/// Proves every partition of a WindowPoSt, from the sectors' files.
pub fn generate_window_post(
    randomness: &ChallengeSeed,
    replicas: &BTreeMap<SectorId, PrivateReplicaInfo>,
    prover_id: ProverId,
) -> Result<Proofs> {
    match sole_type(replicas, PoStType::Window) {
        Some(proof_type) if Route::of(Kind::WindowPost)?.has_daemon() => {
            let vanilla = replica::vanilla_proofs(proof_type, randomness, replicas, prover_id)?;
            generate_window_post_with_vanilla(proof_type, randomness, prover_id, &vanilla)
        }
        _ => {
            let replicas = replica::published_all(replicas);
            published::post::generate_window_post(randomness, &replicas, prover_id)
        }
    }
}

/// Proves a WinningPoSt, from the challenged sector's vanilla proof.
pub fn generate_winning_post_with_vanilla(
    proof_type: RegisteredPoStProof,
    randomness: &ChallengeSeed,
    prover_id: ProverId,
    vanilla_proofs: &[Vec<u8>],
) -> Result<Proofs> {
    let post = Post {
        kind: Kind::WinningPost,
        proof_type,
        randomness,
        prover_id,
    };
    match Route::of(post.kind)?.prove(|| Ok(vec![post.job(vanilla_proofs, 0, 1)?]))? {
        Some(proof) => Ok(vec![(proof_type, proof)]),
        None => published::post::generate_winning_post_with_vanilla(
            proof_type,
            randomness,
            prover_id,
            vanilla_proofs,
        ),
    }
}

/// Proves every partition of a WindowPoSt, from the sectors' vanilla proofs.
pub fn generate_window_post_with_vanilla(
    proof_type: RegisteredPoStProof,
    randomness: &ChallengeSeed,
    prover_id: ProverId,
    vanilla_proofs: &[Vec<u8>],
) -> Result<Proofs> {
    let post = Post {
        kind: Kind::WindowPost,
        proof_type,
        randomness,
        prover_id,
    };
    match Route::of(post.kind)?.prove(|| post.jobs_of_window(vanilla_proofs))? {
        Some(proof) => Ok(vec![(proof_type, proof)]),
        None => published::post::generate_window_post_with_vanilla(
            proof_type,
            randomness,
            prover_id,
            vanilla_proofs,
        ),
    }
}

/// Proves one partition of a WindowPoSt, from its sectors' vanilla proofs.
pub fn generate_single_window_post_with_vanilla(
    proof_type: RegisteredPoStProof,
    randomness: &ChallengeSeed,
    prover_id: ProverId,
    vanilla_proofs: &[Vec<u8>],
    partition_index: usize,
) -> Result<PartitionSnarkProof> {
    let post = Post {
        kind: Kind::WindowPost,
        proof_type,
        randomness,
        prover_id,
    };
    match Route::of(post.kind)?
        .prove(|| Ok(vec![post.job(vanilla_proofs, partition_index, 1)?]))?
    {
        Some(proof) => Ok(PartitionSnarkProof(proof)),
        None => published::post::generate_single_window_post_with_vanilla(
            proof_type,
            randomness,
            prover_id,
            vanilla_proofs,
            partition_index,
        ),
    }
}

/// Without one, the published code is left to refuse the replicas.
fn sole_type(replicas: &Replicas, wanted: PoStType) -> Option<RegisteredPoStProof> {
    let mut types = replicas.values().map(|each| each.registered_proof);
    let first = types.next()?;
    (first.typ() == wanted && types.all(|each| each == first)).then_some(first)
}

struct Post<'a> {
    kind: Kind,
    proof_type: RegisteredPoStProof,
    randomness: &'a ChallengeSeed,
    prover_id: ProverId,
}

impl Post<'_> {
    fn job(&self, vanilla: &[Vec<u8>], first_partition: usize, partitions: usize) -> Result<Job> {
        let payload = vanilla.iter().map(|each| Bytes::copy_from_slice(each));
        let request = SubmitProofRequest {
            proof_kind: self.kind as i32,
            registered_proof: self.proof_type as u64,
            vanilla_proofs: payload.collect(),
            miner_id: miner_id(&self.prover_id)?,
            randomness: self.randomness.into(),
            partition_index: first_partition.try_into()?,
            ..Default::default()
        };
        Ok(Job::of_partitions(request, partitions))
    }

    fn jobs_of_window(&self, vanilla: &[Vec<u8>]) -> Result<Vec<Job>> {
        anyhow::ensure!(!vanilla.is_empty(), "there are no vanilla proofs");
        let per_partition = self.proof_type.sector_count();
        // Before version 1.2, a partition's challenges depend on those that go before it.
        let per_job = match self.proof_type.version() >= ApiVersion::V1_2_0 {
            true => MOST_PARTITIONS_PER_JOB,
            false => vanilla.len().div_ceil(per_partition),
        };
        let parts = vanilla.chunks(per_job * per_partition).enumerate();
        let job = |(index, part): (usize, &[Vec<u8>])| {
            self.job(part, index * per_job, part.len().div_ceil(per_partition))
        };
        parts.map(job).collect()
    }
}
