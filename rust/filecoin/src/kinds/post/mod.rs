//! The two proofs of spacetime, which have one circuit at different sizes.

mod values;
mod vanilla;

use std::marker::PhantomData;

use anyhow::{ensure, Result};
use bellperson::Circuit;
use blstrs::Scalar;
use filecoin_proofs::parameters::{window_post_public_params, winning_post_public_params};
use filecoin_proofs::{as_safe_commitment, PoStConfig, PoStType};
use rayon::prelude::*;
use storage_proofs_core::api_version::ApiVersion;
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_post::fallback::{
    FallbackPoStCompound, PublicInputs, PublicParams, PublicSector,
};

use super::{Fields, Published, Split};
use crate::fault::refuse_any;
use crate::node::Node;
use crate::partition::{faults_of, Partition as AnyPartition};
use crate::registry::ProofType;
use crate::sectors::{by_shape, Shape};
use crate::verifier::Statement;
pub use values::Partition;
use vanilla::Sent;

const MOST_PARTITIONS: usize = 64;

pub struct Post<Tree>(PhantomData<Tree>);

impl<Tree: Shape> Published for Post<Tree> {
    fn identifier(proof_type: ProofType) -> Result<String> {
        proof_type.post_config().get_cache_identifier::<Tree>()
    }

    fn blank(proof_type: ProofType) -> Result<impl Circuit<Scalar> + Send> {
        let layout = layout::<Tree>(&proof_type.post_config())?;
        Ok(FallbackPoStCompound::<Tree>::blank_circuit(&layout))
    }
}

/// To a WinningPoSt's circuit, each challenge is a sector of its own.
fn layout<Tree: Shape>(config: &PoStConfig) -> Result<PublicParams> {
    match config.typ {
        PoStType::Winning => winning_post_public_params::<Tree>(config),
        PoStType::Window => window_post_public_params::<Tree>(config),
    }
}

/// If any sector is bad, it hashes the others' paths too, so as to name all the bad ones.
pub fn split(proof_type: ProofType, fields: &Fields, vanilla: &[Vec<u8>]) -> Result<Split> {
    let config = proof_type.post_config();
    check_counts(&config, fields, vanilla.len())?;
    let sent = vanilla::read(vanilla)?;
    let (layout, public) = by_shape!(
        proof_type.sector_size(),
        public_inputs,
        &config,
        fields,
        &sent
    )?;

    let (mut partitions, mut faults) = (vec![], vec![]);
    for (sent, inputs) in sent.chunks(config.sector_count).zip(&public) {
        // Each of the circuit's sectors has comm_r for an input, and then its challenged nodes.
        let challenged = inputs
            .chunks(1 + layout.challenge_count)
            .flat_map(|inputs| &inputs[1..]);
        let challenged: Vec<_> = challenged
            .map(|&node| Node::from(node).limbs()[0])
            .collect();
        let fitted = sent
            .par_iter()
            .zip(challenged.par_chunks(config.challenge_count));
        let fitted = fitted.map(|(sent, nodes)| sent.fit(proof_type.tree_height(), nodes));
        let (sectors, bad): (Vec<_>, Vec<_>) = fitted.partition_map(|each| match each {
            Ok(sector) => rayon::iter::Either::Left(sector),
            Err(fault) => rayon::iter::Either::Right(fault),
        });
        faults.extend(bad);
        partitions.push(AnyPartition::Post(Partition {
            sectors,
            slot_count: layout.sector_count,
            paths_per_slot: layout.challenge_count,
        }));
    }
    if !faults.is_empty() {
        faults.extend(faults_of(&partitions));
    }
    refuse_any(&faults)?;
    Ok(Split {
        proof_type,
        statement: Statement::new(public),
        partitions,
    })
}

fn public_inputs<Tree: Shape>(
    config: &PoStConfig,
    fields: &Fields,
    sent: &[Sent],
) -> Result<(PublicParams, Vec<Vec<Scalar>>)> {
    let layout = layout::<Tree>(config)?;
    let slots_per_sector = config.challenge_count / layout.challenge_count;
    let sectors = sent.iter().flat_map(|each| {
        let sector = PublicSector {
            id: each.number.into(),
            comm_r: each.comm_r().unwrap_or_default().into(), // without one, it is refused later
        };
        vec![sector; slots_per_sector]
    });
    let inputs = PublicInputs {
        randomness: as_safe_commitment(&fields.randomness, "randomness")?,
        prover_id: as_safe_commitment(&fields.prover_id, "prover_id")?,
        sectors: sectors.collect(),
        k: None,
    };
    let partitions = 0..sent.len().div_ceil(config.sector_count);
    let public = partitions.into_par_iter().map(|index| {
        FallbackPoStCompound::<Tree>::generate_public_inputs(&inputs, &layout, Some(index))
    });
    let public = public.collect::<Result<_>>()?;
    Ok((layout, public))
}

fn check_counts(config: &PoStConfig, fields: &Fields, sectors: usize) -> Result<()> {
    let most = match config.typ {
        PoStType::Winning => config.sector_count,
        PoStType::Window => config.sector_count * MOST_PARTITIONS,
    };
    ensure!(sectors > 0, "there are no vanilla proofs");
    ensure!(
        sectors <= most,
        "there are {sectors} vanilla proofs, and the limit is {most}"
    );
    // Before version 1.2 the challenges depend on the sectors of the earlier partitions.
    ensure!(
        fields.partition_index == 0 || config.api_version >= ApiVersion::V1_2_0,
        "partition_index must be 0 for this registered_proof: its later partitions cannot be verified alone"
    );
    Ok(())
}
