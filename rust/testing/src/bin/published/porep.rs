use anyhow::{ensure, Context, Result};
use bellperson::Circuit;
use blstrs::Scalar;
use filecoin_proofs::{
    as_safe_commitment, DefaultPieceDomain, DefaultPieceHasher, DefaultTreeDomain, PoRepConfig,
    VanillaSealProof,
};
use filecoin_proofs_api::seal::{
    verify_aggregate_seal_commit_proofs, verify_seal, SealCommitPhase1Output,
};
use filecoin_proofs_api::RegisteredAggregationProof;
use pysupraseal_filecoin::challenges::Draw;
use pysupraseal_filecoin::kinds::Fields;
use pysupraseal_filecoin::sectors::Shape;
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::proof::ProofScheme;
use storage_proofs_porep::stacked::{PublicInputs, StackedCompound, StackedDrg, Tau};

use crate::{Reference, Request};

type Compound<Tree> = StackedCompound<Tree, DefaultPieceHasher>;

pub struct Porep<Tree: Shape> {
    fields: Fields,
    draw: Draw,
    config: PoRepConfig,
    output: SealCommitPhase1Output,
    proofs: Vec<Vec<VanillaSealProof<Tree>>>,
}

impl<Tree: Shape> Porep<Tree> {
    fn inputs(&self) -> Result<PublicInputs<DefaultTreeDomain, DefaultPieceDomain>> {
        Ok(PublicInputs {
            replica_id: self.output.replica_id,
            seed: Some(self.output.seed),
            tau: Some(Tau {
                comm_d: as_safe_commitment(&self.output.comm_d, "comm_d")?,
                comm_r: as_safe_commitment(&self.output.comm_r, "comm_r")?,
            }),
            k: None,
        })
    }

    /// What `verify_seal` does for a non-interactive PoRep, but for how the challenges are drawn.
    fn verify_seeded(&self, proof: &[u8]) -> Result<bool> {
        let (layout, inputs) = (self.draw.layout::<Tree>(&self.config)?, self.inputs()?);
        let public = (0..self.config.partitions.into())
            .map(|index| Compound::<Tree>::generate_public_inputs(&inputs, &layout, Some(index)));
        verify_aggregate_seal_commit_proofs(
            self.output.registered_proof,
            RegisteredAggregationProof::SnarkPackV2,
            proof.to_vec(),
            &[self.output.comm_r],
            &[self.output.seed],
            public.collect::<Result<_>>()?,
        )
    }
}

impl<Tree: Shape> Reference for Porep<Tree> {
    fn read(request: Request) -> Result<Self> {
        let output: SealCommitPhase1Output =
            serde_json::from_slice(&hex::decode(&request.vanilla[0])?)?;
        Ok(Self {
            fields: request.fields,
            draw: request.draw,
            config: output.registered_proof.as_v1_config(),
            proofs: output.vanilla_proofs.clone().try_into()?,
            output,
        })
    }

    fn circuit(&self, partition: usize) -> Result<impl Circuit<Scalar> + Send> {
        let (layout, inputs) = (self.draw.layout::<Tree>(&self.config)?, self.inputs()?);
        let is_valid =
            StackedDrg::verify_all_partitions(&layout, &inputs, &self.proofs[..=partition])?;
        ensure!(is_valid, "the vanilla proofs do not verify");
        let proofs = &self.proofs[partition];
        Compound::<Tree>::circuit(&inputs, (), proofs, &layout, Some(partition))
    }

    fn verify(&self, proof: &[u8]) -> Result<bool> {
        if let Draw::FromTheSeed = self.draw {
            return self.verify_seeded(proof);
        }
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
