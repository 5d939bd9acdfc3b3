use anyhow::{ensure, Result};
use bellperson::Circuit;
use blstrs::Scalar;
use filecoin_proofs::{
    as_safe_commitment, verify_empty_sector_update_proof, PoRepConfig, SectorUpdateConfig,
};
use pysupraseal_filecoin::kinds::Fields;
use pysupraseal_filecoin::sectors::Shape;
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::proof::ProofScheme;
use storage_proofs_update::{
    EmptySectorUpdate, EmptySectorUpdateCompound, PartitionProof, PublicInputs, PublicParams,
};

use crate::{Reference, Request};

pub struct SnapDeals<Tree: Shape> {
    config: PoRepConfig,
    proofs: Vec<PartitionProof<Tree>>,
    fields: Fields,
}

impl<Tree: Shape> Reference for SnapDeals<Tree> {
    fn read(request: Request) -> Result<Self> {
        Ok(Self {
            config: request.proof_type()?.porep_config()?,
            proofs: request.decode_each()?,
            fields: request.fields,
        })
    }

    fn circuit(&self, partition: usize) -> Result<impl Circuit<Scalar> + Send> {
        let layout = PublicParams::from_sector_size(self.config.sector_size.0);
        let inputs = PublicInputs {
            k: partition,
            comm_r_old: as_safe_commitment(&self.fields.comm_r_old, "comm_r_old")?,
            comm_d_new: as_safe_commitment(&self.fields.comm_d_new, "comm_d_new")?,
            comm_r_new: as_safe_commitment(&self.fields.comm_r_new, "comm_r_new")?,
            h: SectorUpdateConfig::from_porep_config(&self.config).h,
        };
        let proof = &self.proofs[partition];
        ensure!(
            EmptySectorUpdate::verify(&layout, &inputs, proof)?,
            "the vanilla proof does not verify"
        );
        EmptySectorUpdateCompound::circuit(&inputs, (), proof, &layout, Some(partition))
    }

    fn verify(&self, proof: &[u8]) -> Result<bool> {
        let Fields {
            comm_r_old,
            comm_r_new,
            comm_d_new,
            ..
        } = self.fields;
        verify_empty_sector_update_proof::<Tree>(
            &self.config,
            proof,
            comm_r_old,
            comm_r_new,
            comm_d_new,
        )
    }
}
