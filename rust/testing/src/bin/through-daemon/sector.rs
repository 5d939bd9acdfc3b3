//! Sectors that are sealed and proved as filecoin-ffi does it.

use std::collections::BTreeMap;

use anyhow::{ensure, Result};
use pysupraseal_filecoin::sectors::{Staged, PROVER, SEED, TICKET};
use pysupraseal_proofs_api::seal::{self, SealCommitPhase1Output, SealPreCommitPhase2Output};
use pysupraseal_proofs_api::{
    post, ChallengeSeed, PrivateReplicaInfo, PublicReplicaInfo, RegisteredPoStProof,
    RegisteredSealProof, SectorId,
};

pub const SEAL: RegisteredSealProof = RegisteredSealProof::StackedDrg2KiBV1_1;
pub const NON_INTERACTIVE: RegisteredSealProof =
    RegisteredSealProof::StackedDrg2KiBV1_2_Feat_NonInteractivePoRep;
pub const WINNING: RegisteredPoStProof = RegisteredPoStProof::StackedDrgWinning2KiBV1;
pub const WINDOW: RegisteredPoStProof = RegisteredPoStProof::StackedDrgWindow2KiBV1_2;
pub const RANDOMNESS: ChallengeSeed = [4; 32];

pub struct Sector {
    pub id: SectorId,
    pub files: Staged,
    pub roots: SealPreCommitPhase2Output,
}

impl Sector {
    pub fn seal(number: u64) -> Result<Self> {
        Self::seal_as(SEAL, number)
    }

    pub fn seal_as(form: RegisteredSealProof, number: u64) -> Result<Self> {
        let (id, files) = (number.into(), Staged::random()?);
        let (cache, data, replica) = (&files.cache, &files.data, &files.replica);
        let pieces = &files.pieces;
        let labels =
            seal::seal_pre_commit_phase1(form, cache, data, replica, PROVER, id, TICKET, pieces)?;
        let roots = seal::seal_pre_commit_phase2(labels, cache, replica)?;
        Ok(Self { id, files, roots })
    }

    pub fn commit_phase1(&self) -> Result<SealCommitPhase1Output> {
        let (files, roots) = (&self.files, self.roots.clone());
        let (cache, replica, pieces) = (&files.cache, &files.replica, &files.pieces);
        seal::seal_commit_phase1(cache, replica, PROVER, self.id, TICKET, SEED, roots, pieces)
    }
}

pub fn replicas(
    proof_type: RegisteredPoStProof,
    sectors: &[Sector],
) -> BTreeMap<SectorId, PrivateReplicaInfo> {
    let view = |Sector { id, files, roots }: &Sector| {
        let (cache, replica) = (files.cache.clone(), files.replica.clone());
        let info = PrivateReplicaInfo::new(proof_type, roots.comm_r, cache, replica);
        (*id, info)
    };
    sectors.iter().map(view).collect()
}

pub fn vanilla_proofs(proof_type: RegisteredPoStProof, sectors: &[Sector]) -> Result<Vec<Vec<u8>>> {
    let ids: Vec<_> = sectors.iter().map(|each| each.id).collect();
    let asked = post::generate_fallback_sector_challenges(proof_type, &RANDOMNESS, &ids, PROVER)?;
    let answer =
        |(id, replica)| post::generate_single_vanilla_proof(proof_type, id, &replica, &asked[&id]);
    let replicas = replicas(proof_type, sectors);
    replicas.into_iter().map(answer).collect()
}

/// Filecoin's verifier must accept the PoSt for its randomness, and for no other.
pub fn verify_post(proofs: &[(RegisteredPoStProof, Vec<u8>)], sectors: &[Sector]) -> Result<()> {
    ensure!(proofs.len() == 1, "there are {} proofs", proofs.len());
    let (proof_type, proof) = (proofs[0].0, &proofs[0].1[..]);
    let view = |each: &Sector| {
        (
            each.id,
            PublicReplicaInfo::new(proof_type, each.roots.comm_r),
        )
    };
    let public = sectors.iter().map(view).collect();
    let verify = |randomness| match proof_type {
        WINNING => post::verify_winning_post(randomness, proof, &public, PROVER),
        _ => post::verify_window_post(randomness, &[(proof_type, proof)], &public, PROVER),
    };
    ensure!(verify(&RANDOMNESS)?, "the proof was rejected");
    ensure!(!verify(&[5; 32])?, "other randomness was accepted");
    Ok(())
}

pub fn prove_winning_post(sectors: &[Sector]) -> Result<()> {
    let sectors = &sectors[..1];
    let proofs = post::generate_winning_post(&RANDOMNESS, &replicas(WINNING, sectors), PROVER)?;
    verify_post(&proofs, sectors)
}

/// Of one partition.
pub fn prove_window_post(sectors: &[Sector]) -> Result<()> {
    let sectors = &sectors[..2];
    let proofs = post::generate_window_post(&RANDOMNESS, &replicas(WINDOW, sectors), PROVER)?;
    verify_post(&proofs, sectors)
}
