//! A replica whose labels are right at the challenged nodes alone.
//!
//! This needs the challenges before comm_r, so it cannot answer a synthetic PoRep.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{bail, Result};
use blstrs::Scalar;
use filecoin_proofs::parameters::public_params;
use filecoin_proofs::{
    DataTree, DefaultPieceDomain, DefaultTreeDomain as Label, DefaultTreeHasher, VanillaSealProof,
    DRG_DEGREE, SECTOR_SIZE_2_KIB, SECTOR_SIZE_32_GIB, SECTOR_SIZE_512_MIB, SECTOR_SIZE_64_GIB,
    SECTOR_SIZE_8_MIB,
};
use filecoin_proofs_api::seal::{SealCommitPhase1Output, VanillaSealProof as Shaped};
use filecoin_proofs_api::RegisteredSealProof;
use rand::rngs::StdRng;
use sample_sectors::{PROVER, SEED, TICKET};
use serde_json::{json, Value};
use sha2::{Digest, Sha256};
use storage_proofs_core::drgraph::Graph;
use storage_proofs_porep::stacked::{
    generate_replica_id, Column, ColumnProof, EncodingProof, LabelingProof, PublicInputs,
    ReplicaColumnProof, TOTAL_PARENTS,
};

use crate::tree::{comm_r, Runs, Shape, SparseTree};

const SECTOR_NUMBER: u64 = 1;

pub fn porep_fields(proof_type: RegisteredSealProof, random: &mut StdRng) -> Result<Value> {
    let output = match proof_type.sector_size().0 {
        SECTOR_SIZE_2_KIB => commit_phase1(proof_type, Shaped::StackedDrg2KiBV1, random),
        SECTOR_SIZE_8_MIB => commit_phase1(proof_type, Shaped::StackedDrg8MiBV1, random),
        SECTOR_SIZE_512_MIB => commit_phase1(proof_type, Shaped::StackedDrg512MiBV1, random),
        SECTOR_SIZE_32_GIB => commit_phase1(proof_type, Shaped::StackedDrg32GiBV1, random),
        SECTOR_SIZE_64_GIB => commit_phase1(proof_type, Shaped::StackedDrg64GiBV1, random),
        size => bail!("no sector has {size} bytes"),
    }?;
    Ok(json!({ "Phase1Out": hex::encode(serde_json::to_vec(&output)?) }))
}

struct Layers(Vec<Runs<Label>>);

impl Layers {
    fn column(&self, node: usize) -> Vec<Label> {
        self.0.iter().map(|layer| layer.at(node)).collect()
    }

    /// What a label is hashed from. The expander's parents lie in the layer before.
    fn sources(&self, layer: usize, parents: &[u32]) -> Vec<Label> {
        let (base, expander) = parents.split_at(DRG_DEGREE);
        let mut labels: Vec<_> = base.iter().map(|&x| self.0[layer].at(x as usize)).collect();
        if layer > 0 {
            labels.extend(expander.iter().map(|&x| self.0[layer - 1].at(x as usize)));
        }
        labels.into_iter().cycle().take(TOTAL_PARENTS).collect()
    }

    fn mend(&mut self, replica_id: Label, layer: usize, node: usize, parents: &[u32]) {
        let mut hash = Sha256::new_with_prefix(replica_id);
        hash.update((layer as u32 + 1).to_be_bytes());
        hash.update((node as u64).to_be_bytes());
        hash.update([0; 20]);
        for source in self.sources(layer, parents) {
            hash.update(source);
        }
        let mut label: [u8; 32] = hash.finalize().into();
        label[31] &= 0x3f;
        self.0[layer].set(node, label.into());
    }

    fn column_hashes(&self) -> Result<Runs<Label>> {
        let starts: BTreeSet<_> = self.0.iter().flat_map(|layer| layer.0.keys()).collect();
        let hashes = starts.into_iter().map(|&node| {
            let column = Column::<DefaultTreeHasher>::new(node as u32, self.column(node))?;
            Ok((node, column.hash().into()))
        });
        Ok(Runs(hashes.collect::<Result<_>>()?))
    }
}

fn commit_phase1<Tree: Shape>(
    registered_proof: RegisteredSealProof,
    shaped: fn(Vec<Vec<VanillaSealProof<Tree>>>) -> Shaped,
    random: &mut StdRng,
) -> Result<SealCommitPhase1Output> {
    let config = registered_proof.as_v1_config();
    let layout = public_params::<Tree>(&config)?;
    let (nodes, last_layer) = (layout.graph.size(), layout.num_layers - 1);
    let data = SparseTree::<DataTree>::new(nodes, Runs::random(nodes, random));
    let replica_id = generate_replica_id::<DefaultTreeHasher, _>(
        &PROVER,
        SECTOR_NUMBER,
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
    let mut parents_of = BTreeMap::new();
    for &node in challenges.iter().flatten() {
        let mut parents = vec![0; layout.graph.degree()];
        layout.graph.parents(node, &mut parents)?;
        parents_of.insert(node, parents);
    }

    let mut layers = Layers(vec![]);
    for layer in 0..=last_layer {
        layers.0.push(Runs::random(nodes, random));
        for (&node, parents) in &parents_of {
            layers.mend(replica_id, layer, node, parents);
        }
    }
    let mut replica = Runs::random(nodes, random);
    for &node in parents_of.keys() {
        let key = Scalar::from(layers.0[last_layer].at(node));
        replica.set(node, (key + Scalar::from(data.node(0, node))).into());
    }
    let replica = SparseTree::<Tree>::new(nodes, replica);
    let columns = SparseTree::<Tree>::new(nodes, layers.column_hashes()?);

    let open_column = |&node: &u32| {
        let at = node as usize;
        ColumnProof::new(node, layers.column(at), columns.open(at))
    };
    let answer = |&node: &usize| {
        let parents = &parents_of[&node];
        let sources = |layer| layers.sources(layer, parents);
        let labeling = |layer| LabelingProof::new(layer as u32 + 1, node as u64, sources(layer));
        VanillaSealProof::<Tree> {
            comm_d_proofs: data.open(node),
            comm_r_last_proof: replica.open(node),
            replica_column_proofs: ReplicaColumnProof {
                c_x: open_column(&(node as u32)),
                drg_parents: parents[..DRG_DEGREE].iter().map(open_column).collect(),
                exp_parents: parents[DRG_DEGREE..].iter().map(open_column).collect(),
            },
            labeling_proofs: (0..=last_layer).map(labeling).collect(),
            encoding_proof: EncodingProof::new(
                layout.num_layers as u32,
                node as u64,
                sources(last_layer),
            ),
        }
    };
    let partitions = challenges
        .iter()
        .map(|all| all.iter().map(answer).collect());
    Ok(SealCommitPhase1Output {
        registered_proof,
        vanilla_proofs: shaped(partitions.collect()),
        comm_r: comm_r(columns.root(), replica.root()).into(),
        comm_d: data.root().0,
        replica_id,
        seed: SEED,
        ticket: TICKET,
    })
}
