//! A whole update. Encoding keeps a pattern within each region of the sector that has one factor.

use blstrs::Scalar;
use ff::Field;
use filecoin_hashers::Domain;
use filecoin_proofs::{Commitment, DataTree, DefaultTreeDomain, PoRepConfig, SectorUpdateConfig};
use rand::rngs::StdRng;
use storage_proofs_update::{phi, rho, ChallengeProof, Challenges, PartitionProof, PublicParams};

use super::pattern::{random_data, Pattern, KINDS};
use super::tree::{comm_r, SparseTree, Subtree};
use crate::sectors::Shape;

pub struct Update<Tree: Shape> {
    pub comm_r_old: Commitment,
    pub comm_r_new: Commitment,
    pub comm_d_new: Commitment,
    pub proofs: Vec<PartitionProof<Tree>>,
}

pub fn update<Tree: Shape>(config: &PoRepConfig, random: &mut StdRng) -> Update<Tree> {
    let layout = PublicParams::from_sector_size(config.sector_size.0);
    let nodes = layout.sector_nodes;
    let pattern = Pattern::random(nodes, random);
    let keys = [(); KINDS].map(|()| Scalar::random(&mut *random));
    let (plain, comm_c) = (random_data(random), DefaultTreeDomain::random(random));
    let (mut old, mut data) = (pattern.tree::<Tree>(keys), pattern.tree::<DataTree>(plain));
    let comm_r_old = comm_r(comm_c, old.root());

    let region_bits = SectorUpdateConfig::from_porep_config(config).h;
    let (seed, region_height) = (
        phi(&data.root(), &comm_r_old),
        nodes.ilog2() - region_bits as u32,
    );
    let factors: Vec<_> = (0..1 << region_bits)
        .map(|region| rho(&seed, region))
        .collect();
    let mut new = SparseTree::<Tree>::new(nodes, |height, index| {
        let (region, kind) = (
            index << height >> region_height,
            pattern.kind(height, index),
        );
        match height {
            0 => Subtree::Root((keys[kind] + plain[kind] * factors[region]).into()),
            _ => Subtree::Like(region * KINDS + kind),
        }
    });
    let comm_r_new = comm_r(comm_c, new.root());

    let apex_height =
        layout.challenge_bit_len - layout.partition_bit_len - layout.apex_leaf_bit_len;
    let prove = |partition| {
        let apex = (partition * layout.apex_leaf_count..).take(layout.apex_leaf_count);
        let apex_leafs = apex.map(|at| data.node(apex_height, at)).collect();
        let answer = |at: u32| ChallengeProof {
            proof_r_old: old.open(at as usize),
            proof_d_new: data.open(at as usize),
            proof_r_new: new.open(at as usize),
        };
        PartitionProof {
            comm_c,
            apex_leafs,
            challenge_proofs: Challenges::new(nodes, comm_r_new, partition)
                .map(answer)
                .collect(),
        }
    };
    Update {
        proofs: (0..layout.partition_count).map(prove).collect(),
        comm_r_old: comm_r_old.into(),
        comm_r_new: comm_r_new.into(),
        comm_d_new: data.root().0,
    }
}
