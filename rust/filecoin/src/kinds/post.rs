//! The two proofs of spacetime, which have one circuit at different sizes.

use std::marker::PhantomData;

use anyhow::{bail, ensure, Context, Result};
use filecoin_proofs::parameters::{window_post_public_params, winning_post_public_params};
use filecoin_proofs::{
    as_safe_commitment, single_partition_vanilla_proofs, verify_window_post, verify_winning_post,
    ChallengeSeed, DefaultTreeDomain, FallbackPoStSectorProof, PoStConfig, PoStType, ProverId,
    PublicReplicaInfo, VanillaProof,
};
use serde::{Deserialize, Serialize};
use storage_proofs_core::api_version::ApiVersion;
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::merkle::MerkleProofTrait;
use storage_proofs_core::sector::SectorId;
use storage_proofs_post::fallback::{
    FallbackPoStCircuit, FallbackPoStCompound, PublicInputs, PublicParams, PublicSector,
};

use super::{decode_each, Checked, Fields, Scheme, Shape};
use crate::registry::ProofType;

const MOST_PARTITIONS: usize = 64;

#[derive(Serialize, Deserialize)]
struct Statement {
    randomness: ChallengeSeed,
    prover_id: ProverId,
    /// Each with its comm_r.
    sectors: Vec<(SectorId, DefaultTreeDomain)>,
}

impl Statement {
    fn new<Tree: Shape>(fields: &Fields, proofs: &[FallbackPoStSectorProof<Tree>]) -> Self {
        Self {
            randomness: fields.randomness,
            prover_id: fields.prover_id,
            sectors: proofs
                .iter()
                .map(|each| (each.sector_id, each.comm_r))
                .collect(),
        }
    }

    fn inputs(&self, partition: usize) -> Result<PublicInputs<DefaultTreeDomain>> {
        Ok(PublicInputs {
            randomness: as_safe_commitment(&self.randomness, "randomness")?,
            prover_id: as_safe_commitment(&self.prover_id, "prover_id")?,
            sectors: self
                .sectors
                .iter()
                .map(|&(id, comm_r)| PublicSector { id, comm_r })
                .collect(),
            k: Some(partition),
        })
    }
}

fn layout<Tree: Shape>(config: &PoStConfig) -> Result<PublicParams> {
    match config.typ {
        PoStType::Winning => winning_post_public_params::<Tree>(config),
        PoStType::Window => window_post_public_params::<Tree>(config),
    }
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

/// What the crates' own verification leaves out.
fn check_shape<Tree: Shape>(
    config: &PoStConfig,
    proof: &FallbackPoStSectorProof<Tree>,
) -> Result<()> {
    let [sector] = &proof.vanilla_proof.sectors[..] else {
        bail!("it is not of one sector");
    };
    let (found, needed) = (sector.inclusion_proofs.len(), config.challenge_count);
    ensure!(
        found == needed,
        "it answers {found} challenges, not {needed}"
    );
    ensure!(
        sector.comm_r_last == sector.inclusion_proofs[0].root(),
        "its comm_r_last is not the root of its paths"
    );
    Ok(())
}

pub struct Post<Tree>(PhantomData<Tree>);

impl<Tree: Shape> Scheme for Post<Tree> {
    type Circuit = FallbackPoStCircuit<Tree>;

    fn identifier(proof_type: ProofType) -> Result<String> {
        proof_type.post_config().get_cache_identifier::<Tree>()
    }

    fn blank(proof_type: ProofType) -> Result<Self::Circuit> {
        let layout = layout::<Tree>(&proof_type.post_config())?;
        Ok(FallbackPoStCompound::blank_circuit(&layout))
    }

    fn check(proof_type: ProofType, fields: &Fields, vanilla: &[Vec<u8>]) -> Result<Checked> {
        let config = proof_type.post_config();
        check_counts(&config, fields, vanilla.len())?;
        let proofs: Vec<FallbackPoStSectorProof<Tree>> = decode_each(vanilla)?;
        for (index, proof) in proofs.iter().enumerate() {
            check_shape(&config, proof).with_context(|| format!("vanilla proof {index}"))?;
        }
        ensure!(
            proofs
                .windows(2)
                .all(|pair| pair[0].sector_id < pair[1].sector_id),
            "the vanilla proofs must be in ascending order of sector, each sector once"
        );

        let (layout, mut partitions) = (layout::<Tree>(&config)?, vec![]);
        for (index, sectors) in proofs.chunks(config.sector_count).enumerate() {
            let statement = Statement::new(fields, sectors);
            let proof = single_partition_vanilla_proofs(
                &config,
                &layout,
                &statement.inputs(index)?,
                sectors,
            )
            .context("the vanilla proofs do not verify for this randomness")?;
            partitions.push(bincode::serialize(&(statement, proof))?);
        }
        let statement = bincode::serialize(&Statement::new(fields, &proofs))?;
        Ok(Checked {
            statement,
            partitions,
        })
    }

    fn circuit(proof_type: ProofType, partition: &[u8]) -> Result<Self::Circuit> {
        let (statement, proof): (Statement, VanillaProof<Tree>) = bincode::deserialize(partition)?;
        let layout = layout::<Tree>(&proof_type.post_config())?;
        // The statement has this partition's sectors alone, so they are its first.
        FallbackPoStCompound::circuit(
            &statement.inputs(0)?,
            Default::default(),
            &proof,
            &layout,
            Some(0),
        )
    }

    fn verify(proof_type: ProofType, statement: &[u8], proof: &[u8]) -> Result<bool> {
        let Statement {
            randomness,
            prover_id,
            sectors,
        } = bincode::deserialize(statement)?;
        let replicas = sectors.into_iter().map(|(id, comm_r)| {
            Ok((
                id,
                PublicReplicaInfo::new(AsRef::<[u8]>::as_ref(&comm_r).try_into()?)?,
            ))
        });
        let (config, replicas) = (
            proof_type.post_config(),
            replicas.collect::<Result<Vec<_>>>()?,
        );
        match config.typ {
            PoStType::Winning => {
                verify_winning_post::<Tree>(&config, &randomness, &replicas, prover_id, proof)
            }
            PoStType::Window => {
                let replicas = replicas.into_iter().collect();
                verify_window_post::<Tree>(&config, &randomness, &replicas, prover_id, proof)
            }
        }
    }
}
