//! The proof of replication, interactive or synthetic.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use anyhow::{ensure, Context, Result};
use filecoin_proofs::parameters::public_params;
use filecoin_proofs::{
    as_safe_commitment, verify_seal, Commitment, DefaultPieceDomain, DefaultPieceHasher,
    DefaultTreeDomain, DefaultTreeHasher, ProverId, Ticket, VanillaSealProof,
};
use serde::{Deserialize, Serialize};
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::proof::ProofScheme;
use storage_proofs_porep::stacked::{
    generate_replica_id, PublicInputs, StackedCircuit, StackedCompound, StackedDrg, Tau,
};

use super::{Checked, Fields, Scheme, Shape};
use crate::registry::ProofType;

type Compound<Tree> = StackedCompound<Tree, DefaultPieceHasher>;
type Partition<Tree> = (Statement, Vec<VanillaSealProof<Tree>>);

const MALFORMED: &str = "the commit-phase-1 output is malformed";

/// The JSON that filecoin-ffi gives for commit phase 1.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct CommitPhase1<Tree: Shape> {
    pub registered_proof: String,
    pub vanilla_proofs: BTreeMap<String, Vec<Vec<VanillaSealProof<Tree>>>>,
    pub comm_r: Commitment,
    pub comm_d: Commitment,
    pub replica_id: DefaultTreeDomain,
    pub seed: Ticket,
    pub ticket: Ticket,
}

/// The type that a commit-phase-1 output says it has.
pub fn seal_type(json: &[u8]) -> Result<ProofType> {
    #[derive(Deserialize)]
    struct Named {
        registered_proof: String,
    }
    let named: Named = serde_json::from_slice(json).context(MALFORMED)?;
    ProofType::of_seal_name(&named.registered_proof)
}

#[derive(Serialize, Deserialize)]
struct Statement {
    comm_r: Commitment,
    comm_d: Commitment,
    replica_id: DefaultTreeDomain,
    seed: Ticket,
    ticket: Ticket,
    prover_id: ProverId,
    sector_number: u64,
}

impl Statement {
    fn inputs(&self) -> Result<PublicInputs<DefaultTreeDomain, DefaultPieceDomain>> {
        Ok(PublicInputs {
            replica_id: self.replica_id,
            seed: Some(self.seed),
            tau: Some(Tau {
                comm_d: as_safe_commitment(&self.comm_d, "comm_d")?,
                comm_r: as_safe_commitment(&self.comm_r, "comm_r")?,
            }),
            k: None,
        })
    }
}

pub struct Porep<Tree>(PhantomData<Tree>);

impl<Tree: Shape> Scheme for Porep<Tree> {
    type Circuit = StackedCircuit<Tree, DefaultPieceHasher>;

    fn identifier(proof_type: ProofType) -> Result<String> {
        proof_type.porep_config()?.get_cache_identifier::<Tree>()
    }

    fn blank(proof_type: ProofType) -> Result<Self::Circuit> {
        let layout = public_params::<Tree>(&proof_type.porep_config()?)?;
        Ok(Compound::blank_circuit(&layout))
    }

    fn check(proof_type: ProofType, fields: &Fields, vanilla: &[Vec<u8>]) -> Result<Checked> {
        let config = proof_type.porep_config()?;
        let mut output: CommitPhase1<Tree> =
            serde_json::from_slice(&vanilla[0]).context(MALFORMED)?;
        let shape = proof_type.shape_name();
        let proofs = output.vanilla_proofs.remove(&shape);
        let proofs = proofs.with_context(|| format!("vanilla_proofs has no key {shape}"))?;
        let (found, needed) = (proofs.len(), usize::from(config.partitions));
        ensure!(
            found == needed,
            "there are vanilla proofs for {found} partitions, not {needed}"
        );
        ensure!(
            !proofs.iter().any(Vec::is_empty),
            "a partition has no vanilla proofs"
        );

        let replica_id = generate_replica_id::<DefaultTreeHasher, _>(
            &fields.prover_id,
            fields.sector_number,
            &output.ticket,
            output.comm_d,
            &config.porep_id,
        );
        ensure!(
            replica_id == output.replica_id,
            "the replica was not sealed as sector {} of this miner: check the miner id and the sector number",
            fields.sector_number
        );
        let statement = Statement {
            comm_r: output.comm_r,
            comm_d: output.comm_d,
            replica_id,
            seed: output.seed,
            ticket: output.ticket,
            prover_id: fields.prover_id,
            sector_number: fields.sector_number,
        };
        let layout = public_params::<Tree>(&config)?;
        ensure!(
            StackedDrg::verify_all_partitions(&layout, &statement.inputs()?, &proofs)?,
            "the vanilla proofs do not verify"
        );
        let partitions = proofs
            .iter()
            .map(|each| bincode::serialize(&(&statement, each)));
        Ok(Checked {
            statement: bincode::serialize(&statement)?,
            partitions: partitions.collect::<Result<_, _>>()?,
        })
    }

    fn circuit(proof_type: ProofType, partition: &[u8]) -> Result<Self::Circuit> {
        let (statement, proofs): Partition<Tree> = bincode::deserialize(partition)?;
        let layout = public_params::<Tree>(&proof_type.porep_config()?)?;
        // The challenges are in the proofs, so the partition's number is not needed.
        Compound::circuit(&statement.inputs()?, (), &proofs, &layout, None)
    }

    fn verify(proof_type: ProofType, statement: &[u8], proof: &[u8]) -> Result<bool> {
        let statement: Statement = bincode::deserialize(statement)?;
        verify_seal::<Tree>(
            &proof_type.porep_config()?,
            statement.comm_r,
            statement.comm_d,
            statement.prover_id,
            statement.sector_number.into(),
            statement.ticket,
            statement.seed,
            proof,
        )
    }
}
