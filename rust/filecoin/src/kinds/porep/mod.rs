//! The proof of replication, interactive, synthetic or non-interactive.

mod envelope;
mod outline;
mod output;
mod values;
mod vanilla;

use std::marker::PhantomData;

use anyhow::{ensure, Context, Result};
use bellperson::Circuit;
use blstrs::Scalar;
use filecoin_proofs::parameters::public_params;
use filecoin_proofs::{
    as_safe_commitment, DefaultPieceHasher, DefaultTreeDomain, DefaultTreeHasher,
};
use rayon::prelude::*;
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::drgraph::Graph;
use storage_proofs_porep::stacked::{generate_replica_id, PublicInputs, StackedCompound, Tau};

use super::{Fields, Published, Split};
use crate::challenges::Draw;
use crate::partition::Partition as AnyPartition;
use crate::registry::ProofType;
use crate::sectors::{by_shape, Shape};
use crate::verifier::Statement;
use output::CommitPhase1;
pub use values::Partition;
use vanilla::Challenge;

type Compound<Tree> = StackedCompound<Tree, DefaultPieceHasher>;

pub struct Porep<Tree>(PhantomData<Tree>);

impl<Tree: Shape> Published for Porep<Tree> {
    fn identifier(proof_type: ProofType) -> Result<String> {
        proof_type.porep_config()?.get_cache_identifier::<Tree>()
    }

    fn blank(proof_type: ProofType) -> Result<impl Circuit<Scalar> + Send> {
        let layout = public_params::<Tree>(&proof_type.porep_config()?)?;
        Ok(Compound::blank_circuit(&layout))
    }
}

pub fn split(fields: &Fields, mut file: Vec<u8>, draw: Draw) -> Result<Split> {
    let (stated_number, output) = output::read(&mut file)?;
    let proof_type = ProofType::of_seal_name(&output.registered_proof)?;
    let number = fields.sector_number.unwrap_or(stated_number);
    by_shape!(
        proof_type.sector_size(),
        split_shaped,
        proof_type,
        fields,
        number,
        &output,
        draw
    )
}

fn split_shaped<Tree: Shape>(
    proof_type: ProofType,
    fields: &Fields,
    sector_number: u64,
    output: &CommitPhase1,
    draw: Draw,
) -> Result<Split> {
    let config = proof_type.porep_config()?;
    let shape = proof_type.shape_name();
    let proofs = output.vanilla_proofs.get(&shape);
    let proofs = proofs.with_context(|| format!("vanilla_proofs has no key {shape}"))?;
    let (found, needed) = (proofs.len(), usize::from(config.partitions));
    ensure!(
        found == needed,
        "there are vanilla proofs for {found} partitions, not {needed}"
    );

    let replica_id = generate_replica_id::<DefaultTreeHasher, _>(
        &fields.prover_id,
        sector_number,
        &output.ticket,
        output.comm_d,
        &config.porep_id,
    );
    ensure!(
        replica_id == DefaultTreeDomain::from(output.replica_id),
        "the replica was not sealed as sector {sector_number} of this miner: check the miner id and the sector number"
    );
    for (name, commitment) in [("comm_d", output.comm_d), ("comm_r", output.comm_r)] {
        ensure!(
            commitment != [0; 32],
            "{name} is all zeros, which Filecoin's verifier refuses"
        );
    }
    let inputs = PublicInputs {
        replica_id,
        seed: Some(output.seed),
        tau: Some(Tau {
            comm_d: as_safe_commitment(&output.comm_d, "comm_d")?,
            comm_r: as_safe_commitment(&output.comm_r, "comm_r")?,
        }),
        k: None,
    };

    let layout = draw.layout::<Tree>(&config)?;
    let (nodes, graph) = (layout.graph.size(), &layout.graph);
    let split_one = |(index, answers): (usize, &Vec<u32>)| {
        let challenged = inputs.challenges(&layout.challenges, nodes, Some(index));
        let challenges = challenged.into_iter().map(|node| {
            let mut parents = vec![0; graph.degree()];
            graph.parents(node, &mut parents)?;
            Ok(Challenge {
                node: node as u64,
                parents,
            })
        });
        let challenges = challenges.collect::<Result<Vec<_>>>()?;
        let size = (nodes.ilog2(), layout.num_layers);
        let partition = vanilla::fit(index, output, answers, &challenges, size)?;
        let public = Compound::<Tree>::generate_public_inputs(&inputs, &layout, Some(index))?;
        Ok((public, AnyPartition::Porep(partition)))
    };
    // Collected whole, so that the first partition's fault is the one that is told.
    let all: Vec<Result<_>> = proofs.par_iter().enumerate().map(split_one).collect();
    let (public, partitions) = all.into_iter().collect::<Result<_>>()?;
    Ok(Split {
        proof_type,
        statement: Statement::new(public),
        partitions,
    })
}
