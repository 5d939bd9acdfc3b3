//! The proof that a sealed sector was updated with new data.

mod values;
mod vanilla;

use std::marker::PhantomData;

use anyhow::{ensure, Result};
use bellperson::Circuit;
use blstrs::Scalar;
use filecoin_proofs::{as_safe_commitment, SectorUpdateConfig};
use rayon::prelude::*;
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::parameter_cache::CacheableParameters;
use storage_proofs_update::{
    circuit, EmptySectorUpdateCompound as Compound, PublicInputs, PublicParams,
};

use super::{Fields, Published, Split};
use crate::partition::Partition as AnyPartition;
use crate::registry::ProofType;
use crate::sectors::Shape;
use crate::verifier::Statement;
pub use values::Partition;

pub struct SnapDeals<Tree>(PhantomData<Tree>);

impl<Tree: Shape> Published for SnapDeals<Tree> {
    fn identifier(proof_type: ProofType) -> Result<String> {
        Ok(Compound::<Tree>::cache_identifier(&layout(proof_type)))
    }

    fn blank(proof_type: ProofType) -> Result<impl Circuit<Scalar> + Send> {
        Ok(Compound::<Tree>::blank_circuit(&layout(proof_type)))
    }
}

fn layout(proof_type: ProofType) -> PublicParams {
    PublicParams::from_sector_size(proof_type.sector_size())
}

pub fn split(proof_type: ProofType, fields: &Fields, vanilla: &[Vec<u8>]) -> Result<Split> {
    let layout = layout(proof_type);
    let (found, needed) = (vanilla.len(), layout.partition_count);
    ensure!(
        found == needed,
        "there are vanilla proofs for {found} partitions, not {needed}"
    );
    let (comm_r_old, comm_d_new, comm_r_new) = (
        as_safe_commitment(&fields.comm_r_old, "comm_r_old")?,
        as_safe_commitment(&fields.comm_d_new, "comm_d_new")?,
        as_safe_commitment(&fields.comm_r_new, "comm_r_new")?,
    );
    let h = SectorUpdateConfig::from_porep_config(&proof_type.porep_config()?).h;
    let split_one = |(k, bytes): (usize, &Vec<u8>)| {
        let inputs = PublicInputs {
            k,
            comm_r_old,
            comm_d_new,
            comm_r_new,
            h,
        };
        let partition = vanilla::fit(&layout, &inputs, bytes)?;
        let public = circuit::PublicInputs::new(
            layout.sector_nodes,
            k,
            h,
            comm_r_old,
            comm_d_new,
            comm_r_new,
        );
        Ok((public.to_vec(), AnyPartition::SnapDeals(partition)))
    };
    // Collected whole, so that the first partition's fault is the one that is told.
    let all: Vec<Result<_>> = vanilla.par_iter().enumerate().map(split_one).collect();
    let (public, partitions) = all.into_iter().collect::<Result<_>>()?;
    Ok(Split {
        proof_type,
        statement: Statement::new(public),
        partitions,
    })
}
