//! The two proofs of spacetime.

use std::collections::BTreeMap;

use anyhow::Result;
use filecoin_proofs::parameters::{window_post_public_params, winning_post_public_params};
use filecoin_proofs::{
    generate_window_post, generate_winning_post, verify_window_post, verify_winning_post,
    ChallengeSeed, PoStConfig, PoStType, PrivateReplicaInfo, PublicReplicaInfo, SECTOR_SIZE_2_KIB,
    WINDOW_POST_CHALLENGE_COUNT, WINNING_POST_CHALLENGE_COUNT, WINNING_POST_SECTOR_COUNT,
};
use pysupraseal_filecoin::sectors::{Sealed, Tree, PROVER};
use storage_proofs_core::api_version::ApiVersion;
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::sector::SectorId;
use storage_proofs_post::fallback::FallbackPoStCompound;

use crate::steps::{generate_parameters, timed, verify_only_for};

const RANDOMNESS: ChallengeSeed = [4; 32];
const SECTORS_PER_WINDOW_PARTITION: usize = 2;

pub fn check_winning_post() -> Result<()> {
    let config = prepare(PoStType::Winning)?;
    let sector = timed("seal", || Sealed::random(1))?;
    let (private, public) = ([private_view(&sector)?], [public_view(&sector)?]);

    let proof = timed("generate_winning_post", || {
        generate_winning_post(&config, &RANDOMNESS, &private, PROVER)
    })?;
    verify_only_for("verify_winning_post", RANDOMNESS, |randomness| {
        verify_winning_post::<Tree>(&config, &randomness, &public, PROVER, &proof)
    })
}

/// Five sectors make a batch of three partitions, the last one padded.
pub fn check_window_post() -> Result<()> {
    let config = prepare(PoStType::Window)?;
    let sectors: Vec<_> = timed("seal", || (1..=5).map(Sealed::random).collect())?;
    let private: BTreeMap<_, _> = sectors.iter().map(private_view).collect::<Result<_>>()?;
    let public: BTreeMap<_, _> = sectors.iter().map(public_view).collect::<Result<_>>()?;

    let proof = timed("generate_window_post", || {
        generate_window_post(&config, &RANDOMNESS, &private, PROVER)
    })?;
    verify_only_for("verify_window_post", RANDOMNESS, |randomness| {
        verify_window_post::<Tree>(&config, &randomness, &public, PROVER, &proof)
    })
}

/// Makes the configuration of one kind of proof, and its parameters.
fn prepare(typ: PoStType) -> Result<PoStConfig> {
    let (challenge_count, sector_count) = match typ {
        PoStType::Winning => (WINNING_POST_CHALLENGE_COUNT, WINNING_POST_SECTOR_COUNT),
        PoStType::Window => (WINDOW_POST_CHALLENGE_COUNT, SECTORS_PER_WINDOW_PARTITION),
    };
    let config = PoStConfig {
        sector_size: SECTOR_SIZE_2_KIB.into(),
        challenge_count,
        sector_count,
        typ,
        priority: false,
        api_version: ApiVersion::V1_2_0,
    };
    let layout = match config.typ {
        PoStType::Winning => winning_post_public_params::<Tree>(&config)?,
        PoStType::Window => window_post_public_params::<Tree>(&config)?,
    };
    generate_parameters(
        || FallbackPoStCompound::<Tree>::blank_circuit(&layout),
        &config.get_cache_params_path::<Tree>()?,
    )?;
    Ok(config)
}

fn private_view(sector: &Sealed) -> Result<(SectorId, PrivateReplicaInfo<Tree>)> {
    Ok((sector.id, sector.private_view()?))
}

fn public_view(sector: &Sealed) -> Result<(SectorId, PublicReplicaInfo)> {
    Ok((
        sector.id,
        PublicReplicaInfo::new(sector.commitments.comm_r)?,
    ))
}
