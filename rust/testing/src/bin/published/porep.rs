use anyhow::{ensure, Context, Result};
use bellperson::Circuit;
use blstrs::Scalar;
use filecoin_proofs::parameters::public_params;
use filecoin_proofs::{as_safe_commitment, DefaultPieceHasher, PoRepConfig, VanillaSealProof};
use filecoin_proofs_api::seal::{verify_seal, SealCommitPhase1Output};
use pysupraseal_filecoin::kinds::Fields;
use pysupraseal_filecoin::sectors::Shape;
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::proof::ProofScheme;
use storage_proofs_porep::stacked::{PublicInputs, StackedCompound, StackedDrg, Tau};

use crate::{Reference, Request};

pub struct Porep<Tree: Shape> {
    fields: Fields,
    config: PoRepConfig,
    output: SealCommitPhase1Output,
    proofs: Vec<Vec<VanillaSealProof<Tree>>>,
}

impl<Tree: Shape> Reference for Porep<Tree> {
    fn read(request: Request) -> Result<Self> {
        let output: SealCommitPhase1Output =
            serde_json::from_slice(&hex::decode(&request.vanilla[0])?)?;
        Ok(Self {
            fields: request.fields,
            config: output.registered_proof.as_v1_config(),
            proofs: output.vanilla_proofs.clone().try_into()?,
            output,
        })
    }

    fn circuit(&self, partition: usize) -> Result<impl Circuit<Scalar> + Send> {
        let layout = public_params::<Tree>(&self.config)?;
        let inputs = PublicInputs {
            replica_id: self.output.replica_id,
            seed: Some(self.output.seed),
            tau: Some(Tau {
                comm_d: as_safe_commitment(&self.output.comm_d, "comm_d")?,
                comm_r: as_safe_commitment(&self.output.comm_r, "comm_r")?,
            }),
            k: None,
        };
        let is_valid =
            StackedDrg::verify_all_partitions(&layout, &inputs, &self.proofs[..=partition])?;
        ensure!(is_valid, "the vanilla proofs do not verify");
        let proofs = &self.proofs[partition];
        StackedCompound::<Tree, DefaultPieceHasher>::circuit(
            &inputs,
            (),
            proofs,
            &layout,
            Some(partition),
        )
    }

    fn verify(&self, proof: &[u8]) -> Result<bool> {
        let (output, sector) = (
            &self.output,
            self.fields.sector_number.context("it has no sector")?,
        );
        verify_seal(
            output.registered_proof,
            output.comm_r,
            output.comm_d,
            self.fields.prover_id,
            sector.into(),
            output.ticket,
            output.seed,
            proof,
        )
    }
}
