//! Sealed sectors on disk, and their answers to a PoSt's challenges.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{ensure, Context, Result};
use filecoin_hashers::{HashFunction, Hasher};
use filecoin_proofs::with_shape;
use published::post::{generate_fallback_sector_challenges, generate_single_vanilla_proof};
use published::{
    ChallengeSeed, Commitment, MerkleTreeTrait, ProverId, RegisteredPoStProof, SectorId,
    StorageProofsError,
};
use rayon::prelude::*;

pub type Replicas = BTreeMap<SectorId, PrivateReplicaInfo>;

/// Where a sealed sector's files are. It replaces the published type, whose fields cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PrivateReplicaInfo {
    pub(crate) registered_proof: RegisteredPoStProof,
    comm_r: Commitment,
    cache_dir: PathBuf,
    replica_path: PathBuf,
}

impl PrivateReplicaInfo {
    pub fn new(
        registered_proof: RegisteredPoStProof,
        comm_r: Commitment,
        cache_dir: PathBuf,
        replica_path: PathBuf,
    ) -> Self {
        Self {
            registered_proof,
            comm_r,
            cache_dir,
            replica_path,
        }
    }

    pub(crate) fn published(&self) -> published::PrivateReplicaInfo {
        let (cache, replica) = (self.cache_dir.clone(), self.replica_path.clone());
        published::PrivateReplicaInfo::new(self.registered_proof, self.comm_r, cache, replica)
    }
}

pub fn published_all(replicas: &Replicas) -> BTreeMap<SectorId, published::PrivateReplicaInfo> {
    let converted = replicas.iter().map(|(id, each)| (*id, each.published()));
    converted.collect()
}

/// As in the published crate, a sector that cannot be opened is a plain error, and those that
/// answer wrongly are listed in one `FaultySectors`, by which Lotus skips them.
pub fn vanilla_proofs(
    proof_type: RegisteredPoStProof,
    randomness: &ChallengeSeed,
    replicas: &Replicas,
    prover_id: ProverId,
) -> Result<Vec<Vec<u8>>> {
    let ids: Vec<_> = replicas.keys().copied().collect();
    let challenges = generate_fallback_sector_challenges(proof_type, randomness, &ids, prover_id)?;
    let size = u64::from(proof_type.sector_size());
    let answers = replicas.par_iter().map(|(&id, replica)| {
        let challenges = challenges.get(&id).context("there are too many replicas")?;
        with_shape!(size, answer, id, replica, challenges)
    });
    let answers: Vec<Result<Vec<u8>, Fault>> = answers.collect::<Result<_>>()?;

    let (mut proofs, mut faulty) = (vec![], vec![]);
    for (id, answer) in ids.into_iter().zip(answers) {
        match answer {
            Ok(proof) => proofs.push(proof),
            Err(Fault(reason)) => {
                log::error!("sector {} is faulty: {reason}", u64::from(id));
                faulty.push(id);
            }
        }
    }
    ensure!(faulty.is_empty(), StorageProofsError::FaultySectors(faulty));
    Ok(proofs)
}

struct Fault(String);

fn answer<Tree: 'static + MerkleTreeTrait>(
    id: SectorId,
    replica: &PrivateReplicaInfo,
    challenges: &[u64],
) -> Result<Result<Vec<u8>, Fault>> {
    let proof_type = replica.registered_proof;
    let unopened = |error| anyhow::anyhow!("cannot open sector {}: {error:#}", u64::from(id));
    let (path, cache) = (replica.replica_path.clone(), replica.cache_dir.clone());
    let files = filecoin_proofs::PrivateReplicaInfo::<Tree>::new(path, replica.comm_r, cache);
    let files = files.map_err(unopened)?;
    let comm_r = files.safe_comm_r().map_err(unopened)?;

    let proof = generate_single_vanilla_proof(proof_type, id, &replica.published(), challenges);
    let roots = (files.safe_comm_c(), files.safe_comm_r_last());
    Ok(match proof {
        Err(error) => {
            // That error's type does not tell whether the tree could be opened.
            let tree = files.merkle_tree(proof_type.sector_size());
            tree.map_err(unopened)?;
            Err(Fault(format!("{error:#}")))
        }
        Ok(_) if <Tree::Hasher as Hasher>::Function::hash2(&roots.0, &roots.1) != comm_r => {
            Err(Fault("its files are not those of its comm_r".into()))
        }
        Ok(proof) => Ok(proof),
    })
}
