//! The proof that a sealed sector was updated with new data.

use std::marker::PhantomData;

use anyhow::{ensure, Result};
use filecoin_proofs::{as_safe_commitment, verify_empty_sector_update_proof, SectorUpdateConfig};
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::parameter_cache::CacheableParameters;
use storage_proofs_core::proof::ProofScheme;
use storage_proofs_update::{
    EmptySectorUpdate, EmptySectorUpdateCircuit, EmptySectorUpdateCompound as Compound,
    PartitionProof, PublicInputs, PublicParams,
};

use super::{decode_each, Checked, Fields, Scheme, Shape};
use crate::registry::ProofType;

fn layout(proof_type: ProofType) -> PublicParams {
    PublicParams::from_sector_size(proof_type.sector_size())
}

fn inputs(proof_type: ProofType, fields: &Fields, partition: usize) -> Result<PublicInputs> {
    Ok(PublicInputs {
        k: partition,
        comm_r_old: as_safe_commitment(&fields.comm_r_old, "comm_r_old")?,
        comm_d_new: as_safe_commitment(&fields.comm_d_new, "comm_d_new")?,
        comm_r_new: as_safe_commitment(&fields.comm_r_new, "comm_r_new")?,
        h: SectorUpdateConfig::from_porep_config(&proof_type.porep_config()?).h,
    })
}

pub struct SnapDeals<Tree>(PhantomData<Tree>);

impl<Tree: Shape> Scheme for SnapDeals<Tree> {
    type Circuit = EmptySectorUpdateCircuit<Tree>;

    fn identifier(proof_type: ProofType) -> Result<String> {
        Ok(Compound::<Tree>::cache_identifier(&layout(proof_type)))
    }

    fn blank(proof_type: ProofType) -> Result<Self::Circuit> {
        Ok(Compound::blank_circuit(&layout(proof_type)))
    }

    fn check(proof_type: ProofType, fields: &Fields, vanilla: &[Vec<u8>]) -> Result<Checked> {
        let layout = layout(proof_type);
        let (found, needed) = (vanilla.len(), layout.partition_count);
        ensure!(
            found == needed,
            "there are vanilla proofs for {found} partitions, not {needed}"
        );
        let proofs: Vec<PartitionProof<Tree>> = decode_each(vanilla)?;
        let mut partitions = vec![];
        for (index, proof) in proofs.iter().enumerate() {
            ensure!(
                EmptySectorUpdate::verify(&layout, &inputs(proof_type, fields, index)?, proof)?,
                "vanilla proof {index} does not verify for these commitments"
            );
            partitions.push(bincode::serialize(&(fields, index, proof))?);
        }
        let statement = bincode::serialize(fields)?;
        Ok(Checked {
            statement,
            partitions,
        })
    }

    fn circuit(proof_type: ProofType, partition: &[u8]) -> Result<Self::Circuit> {
        let (fields, index, proof): (Fields, usize, PartitionProof<Tree>) =
            bincode::deserialize(partition)?;
        let inputs = inputs(proof_type, &fields, index)?;
        Compound::circuit(&inputs, (), &proof, &layout(proof_type), Some(index))
    }

    fn verify(proof_type: ProofType, statement: &[u8], proof: &[u8]) -> Result<bool> {
        let fields: Fields = bincode::deserialize(statement)?;
        verify_empty_sector_update_proof::<Tree>(
            &proof_type.porep_config()?,
            proof,
            fields.comm_r_old,
            fields.comm_r_new,
            fields.comm_d_new,
        )
    }
}
