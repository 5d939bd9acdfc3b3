//! Answers to either PoSt's challenges.

use anyhow::Result;
use filecoin_hashers::Domain;
use filecoin_proofs::{
    generate_fallback_sector_challenges, ChallengeSeed, DefaultTreeDomain, FallbackPoStSectorProof,
    PoStConfig,
};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;
use storage_proofs_core::sector::SectorId;
use storage_proofs_core::util::NODE_SIZE;
use storage_proofs_post::fallback::{Proof, SectorProof};

use super::tree::{comm_r, SparseTree};
use crate::sectors::{Shape, PROVER};

pub fn answers<Tree: Shape>(
    config: &PoStConfig,
    randomness: &ChallengeSeed,
    sectors: &[SectorId],
    random: &mut StdRng,
) -> Result<Vec<FallbackPoStSectorProof<Tree>>> {
    let nodes = config.sector_size.0 as usize / NODE_SIZE;
    let challenged =
        generate_fallback_sector_challenges::<Tree>(config, randomness, sectors, PROVER)?;
    let seeded: Vec<_> = challenged
        .into_iter()
        .map(|each| (each, random.gen()))
        .collect();
    let proofs = seeded
        .into_par_iter()
        .map(|((sector_id, challenged), seed)| {
            let random = &mut StdRng::from_seed(seed);
            let leaves = challenged
                .iter()
                .map(|&at| (at as usize, DefaultTreeDomain::random(random)));
            let mut replica = SparseTree::<Tree>::around(nodes, leaves.collect(), random);
            let sector = SectorProof {
                inclusion_proofs: challenged
                    .iter()
                    .map(|&at| replica.open(at as usize))
                    .collect(),
                comm_c: DefaultTreeDomain::random(random),
                comm_r_last: replica.root(),
            };
            FallbackPoStSectorProof {
                sector_id,
                comm_r: comm_r(sector.comm_c, sector.comm_r_last),
                vanilla_proof: Proof {
                    sectors: vec![sector],
                },
            }
        });
    Ok(proofs.collect())
}
