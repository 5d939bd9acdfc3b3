//! Answers to either PoSt's challenges.

use anyhow::Result;
use filecoin_hashers::Domain;
use filecoin_proofs::{
    generate_fallback_sector_challenges, DefaultTreeDomain, FallbackPoStSectorProof, PoStConfig,
};
use rand::rngs::StdRng;
use sample_sectors::PROVER;
use serde_json::{json, Value};
use storage_proofs_core::util::NODE_SIZE;
use storage_proofs_post::fallback::{Proof, SectorProof};

use crate::bincode_in_hex;
use crate::tree::{comm_r, Runs, Shape, SparseTree};

pub fn post_fields<Tree: Shape>(
    config: &PoStConfig,
    sectors: u64,
    random: &mut StdRng,
) -> Result<Value> {
    let nodes = config.sector_size.0 as usize / NODE_SIZE;
    let randomness: [u8; 32] = DefaultTreeDomain::random(random).into();
    let ids: Vec<_> = (1..=sectors).map(|each| (3 * each).into()).collect();
    let challenged =
        generate_fallback_sector_challenges::<Tree>(config, &randomness, &ids, PROVER)?;
    let mut proofs = vec![];
    for (sector_id, leaves) in challenged {
        let replica = SparseTree::<Tree>::new(nodes, Runs::random(nodes, random));
        let sector = SectorProof {
            inclusion_proofs: leaves.iter().map(|&at| replica.open(at as usize)).collect(),
            comm_c: DefaultTreeDomain::random(random),
            comm_r_last: replica.root(),
        };
        proofs.push(bincode_in_hex(&FallbackPoStSectorProof::<Tree> {
            sector_id,
            comm_r: comm_r(sector.comm_c, sector.comm_r_last),
            vanilla_proof: Proof {
                sectors: vec![sector],
            },
        })?);
    }
    Ok(json!({ "vanilla_proofs": proofs, "randomness": hex::encode(randomness) }))
}
