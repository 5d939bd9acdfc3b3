use anyhow::Result;
use bellperson::Circuit;
use blstrs::Scalar;
use filecoin_proofs::parameters::{window_post_public_params, winning_post_public_params};
use filecoin_proofs::{
    as_safe_commitment, single_partition_vanilla_proofs, verify_window_post, verify_winning_post,
    FallbackPoStSectorProof, PoStConfig, PoStType, PublicReplicaInfo,
};
use pysupraseal_filecoin::kinds::Fields;
use pysupraseal_filecoin::sectors::Shape;
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_post::fallback::{FallbackPoStCompound, PublicInputs, PublicSector};

use crate::{Reference, Request};

pub struct Post<Tree: Shape> {
    config: PoStConfig,
    proofs: Vec<FallbackPoStSectorProof<Tree>>,
    fields: Fields,
}

impl<Tree: Shape> Reference for Post<Tree> {
    fn read(request: Request) -> Result<Self> {
        Ok(Self {
            config: request.proof_type()?.post_config(),
            proofs: request.decode_each()?,
            fields: request.fields,
        })
    }

    fn circuit(&self, partition: usize) -> Result<impl Circuit<Scalar> + Send> {
        let layout = match self.config.typ {
            PoStType::Winning => winning_post_public_params::<Tree>(&self.config),
            PoStType::Window => window_post_public_params::<Tree>(&self.config),
        }?;
        let proofs = self
            .proofs
            .chunks(self.config.sector_count)
            .collect::<Vec<_>>()[partition];
        let sectors = proofs.iter().map(|proof| PublicSector {
            id: proof.sector_id,
            comm_r: proof.comm_r,
        });
        let inputs = PublicInputs {
            randomness: as_safe_commitment(&self.fields.randomness, "randomness")?,
            prover_id: as_safe_commitment(&self.fields.prover_id, "prover_id")?,
            sectors: sectors.collect(),
            k: Some(partition),
        };
        let proof = single_partition_vanilla_proofs(&self.config, &layout, &inputs, proofs)?;
        // The inputs have this partition's sectors alone, so they are its first.
        FallbackPoStCompound::<Tree>::circuit(&inputs, Default::default(), &proof, &layout, Some(0))
    }

    fn verify(&self, proof: &[u8]) -> Result<bool> {
        let Fields {
            randomness,
            prover_id,
            ..
        } = self.fields;
        let replicas = self
            .proofs
            .iter()
            .map(|each| Ok((each.sector_id, PublicReplicaInfo::new(each.comm_r.into())?)));
        let replicas = replicas.collect::<Result<Vec<_>>>()?;
        match self.config.typ {
            PoStType::Winning => {
                verify_winning_post::<Tree>(&self.config, &randomness, &replicas, prover_id, proof)
            }
            PoStType::Window => {
                let replicas = replicas.into_iter().collect();
                verify_window_post::<Tree>(&self.config, &randomness, &replicas, prover_id, proof)
            }
        }
    }
}
