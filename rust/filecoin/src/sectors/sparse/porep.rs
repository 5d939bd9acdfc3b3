//! A replica whose labels are right at the challenged nodes alone.
//!
//! This needs the challenges before comm_r, so it cannot answer those that are drawn from comm_r.

use std::collections::BTreeMap;

use anyhow::{ensure, Result};
use blstrs::Scalar;
use filecoin_hashers::Domain;
use filecoin_proofs::{
    DataTree, DefaultPieceDomain, DefaultTreeDomain as Label, DefaultTreeHasher, PoRepConfig,
    SealCommitPhase1Output, VanillaSealProof, DRG_DEGREE,
};
use rand::rngs::StdRng;
use sha2::{Digest, Sha256};
use storage_proofs_core::drgraph::Graph;
use storage_proofs_porep::stacked::{
    generate_replica_id, Challenges, Column, ColumnProof, EncodingProof, LabelingProof,
    PublicInputs, ReplicaColumnProof, TOTAL_PARENTS,
};

use super::pattern::{random_data, Pattern};
use super::tree::{comm_r, SparseTree};
use crate::challenges::Draw;
use crate::sectors::{Shape, PROVER, SEED, TICKET};

/// The labels of the challenged nodes and their parents, layer by layer.
struct Columns(BTreeMap<u32, Vec<Label>>);

impl Columns {
    /// What a label is hashed from. The expander's parents lie in the layer before.
    fn sources(&self, layer: usize, parents: &[u32]) -> Vec<Label> {
        let (base, expander) = parents.split_at(DRG_DEGREE);
        let mut labels: Vec<_> = base.iter().map(|node| self.0[node][layer]).collect();
        if layer > 0 {
            labels.extend(expander.iter().map(|node| self.0[node][layer - 1]));
        }
        labels.into_iter().cycle().take(TOTAL_PARENTS).collect()
    }

    fn mend(&mut self, replica_id: Label, layer: usize, node: u32, parents: &[u32]) {
        let mut hash = Sha256::new_with_prefix(replica_id);
        hash.update((layer as u32 + 1).to_be_bytes());
        hash.update(u64::from(node).to_be_bytes());
        hash.update([0; 20]);
        for source in self.sources(layer, parents) {
            hash.update(source);
        }
        let mut label: [u8; 32] = hash.finalize().into();
        label[31] &= 0x3f;
        self.0
            .entry(node)
            .and_modify(|labels| labels[layer] = label.into());
    }

    fn hashes(&self) -> Result<BTreeMap<usize, Label>> {
        let hashes = self.0.iter().map(|(&node, labels)| {
            let column = Column::<DefaultTreeHasher>::new(node, labels.clone())?;
            Ok((node as usize, column.hash().into()))
        });
        hashes.collect()
    }
}

pub fn commit_phase1<Tree: Shape>(
    config: &PoRepConfig,
    sector_number: u64,
    draw: Draw,
    random: &mut StdRng,
) -> Result<SealCommitPhase1Output<Tree>> {
    let layout = draw.layout::<Tree>(config)?;
    ensure!(
        matches!(layout.challenges, Challenges::Interactive(_)),
        "a sparse sector cannot answer challenges that are drawn from comm_r"
    );
    let (nodes, layers) = (layout.graph.size(), layout.num_layers);
    let pattern = Pattern::random(nodes, random);
    let mut data = pattern.tree::<DataTree>(random_data(random));
    let replica_id = generate_replica_id::<DefaultTreeHasher, _>(
        &PROVER,
        sector_number,
        &TICKET,
        data.root(),
        &config.porep_id,
    );
    let inputs = PublicInputs::<_, DefaultPieceDomain> {
        replica_id,
        seed: Some(SEED),
        tau: None,
        k: None,
    };
    let challenges: Vec<_> = (0..usize::from(config.partitions))
        .map(|partition| inputs.challenges(&layout.challenges, nodes, Some(partition)))
        .collect();
    let (mut parents_of, mut columns) = (BTreeMap::new(), Columns(BTreeMap::new()));
    for &node in challenges.iter().flatten() {
        let mut parents = vec![0; layout.graph.degree()];
        layout.graph.parents(node, &mut parents)?;
        for &shown in parents.iter().chain([&(node as u32)]) {
            columns
                .0
                .insert(shown, (0..layers).map(|_| Label::random(random)).collect());
        }
        parents_of.insert(node, parents);
    }
    for layer in 0..layers {
        for (&node, parents) in &parents_of {
            columns.mend(replica_id, layer, node as u32, parents);
        }
    }

    let encoded = parents_of.keys().map(|&node| {
        let key = Scalar::from(columns.0[&(node as u32)][layers - 1]);
        (node, (key + Scalar::from(data.node(0, node))).into())
    });
    let mut replica = SparseTree::<Tree>::around(nodes, encoded.collect(), random);
    let mut column_tree = SparseTree::<Tree>::around(nodes, columns.hashes()?, random);
    let comm_r = comm_r(column_tree.root(), replica.root()).into();
    let comm_d = data.root().0;

    let mut open_column = |&node: &u32| {
        ColumnProof::new(
            node,
            columns.0[&node].clone(),
            column_tree.open(node as usize),
        )
    };
    let mut answer = |&node: &usize| {
        let parents = &parents_of[&node];
        let sources = |layer| columns.sources(layer, parents);
        let labeling = |layer| LabelingProof::new(layer as u32 + 1, node as u64, sources(layer));
        VanillaSealProof::<Tree> {
            comm_d_proofs: data.open(node),
            comm_r_last_proof: replica.open(node),
            replica_column_proofs: ReplicaColumnProof {
                c_x: open_column(&(node as u32)),
                drg_parents: parents[..DRG_DEGREE].iter().map(&mut open_column).collect(),
                exp_parents: parents[DRG_DEGREE..].iter().map(&mut open_column).collect(),
            },
            labeling_proofs: (0..layers).map(labeling).collect(),
            encoding_proof: EncodingProof::new(layers as u32, node as u64, sources(layers - 1)),
        }
    };
    let partitions = challenges
        .iter()
        .map(|all| all.iter().map(&mut answer).collect());
    Ok(SealCommitPhase1Output {
        vanilla_proofs: partitions.collect(),
        comm_r,
        comm_d,
        replica_id,
        seed: SEED,
        ticket: TICKET,
    })
}
