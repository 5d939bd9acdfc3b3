//! A whole update: encoding keeps runs, since its factor depends only on a node's highest bits.

use anyhow::Result;
use blstrs::Scalar;
use filecoin_hashers::Domain;
use filecoin_proofs::{DataTree, DefaultTreeDomain, PoRepConfig, SectorUpdateConfig};
use rand::rngs::StdRng;
use serde_json::{json, Value};
use storage_proofs_update::{phi, rho, ChallengeProof, Challenges, PartitionProof, PublicParams};

use crate::bincode_in_hex;
use crate::tree::{comm_r, Runs, Shape, SparseTree};

pub fn snap_deals_fields<Tree: Shape>(config: &PoRepConfig, random: &mut StdRng) -> Result<Value> {
    let layout = PublicParams::from_sector_size(config.sector_size.0);
    let nodes = layout.sector_nodes;
    let (key, data) = (Runs::random(nodes, random), Runs::random(nodes, random));
    let region = nodes >> SectorUpdateConfig::from_porep_config(config).h;
    let mut starts: Vec<_> = (0..nodes).step_by(region).collect();
    starts.extend(key.0.keys().chain(data.0.keys()));

    let comm_c = DefaultTreeDomain::random(random);
    let old = SparseTree::<Tree>::new(nodes, key);
    let data = SparseTree::<DataTree>::new(nodes, data);
    let comm_r_old = comm_r(comm_c, old.root());
    let seed = phi(&data.root(), &comm_r_old);
    let encoded = starts.into_iter().map(|at| {
        let added = Scalar::from(data.node(0, at)) * rho(&seed, (at / region) as u32);
        (at, (Scalar::from(old.node(0, at)) + added).into())
    });
    let new = SparseTree::<Tree>::new(nodes, Runs(encoded.collect()));
    let comm_r_new = comm_r(comm_c, new.root());

    let apex_height =
        layout.challenge_bit_len - layout.partition_bit_len - layout.apex_leaf_bit_len;
    let prove = |partition| {
        let apex = (partition * layout.apex_leaf_count..).take(layout.apex_leaf_count);
        let answer = |at: u32| ChallengeProof {
            proof_r_old: old.open(at as usize),
            proof_d_new: data.open(at as usize),
            proof_r_new: new.open(at as usize),
        };
        let challenges = Challenges::new(nodes, comm_r_new, partition);
        bincode_in_hex(&PartitionProof::<Tree> {
            comm_c,
            apex_leafs: apex.map(|at| data.node(apex_height, at)).collect(),
            challenge_proofs: challenges.map(answer).collect(),
        })
    };
    let proofs: Result<Vec<_>> = (0..layout.partition_count).map(prove).collect();
    Ok(json!({
        "vanilla_proofs": proofs?,
        "comm_r_old": hex::encode(comm_r_old),
        "comm_r_new": hex::encode(comm_r_new),
        "comm_d_new": hex::encode(data.root()),
    }))
}
