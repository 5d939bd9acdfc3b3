//! What Python can ask for. Each command has one reply, except `record`.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{json, Value};
use storage_proofs_core::parameter_cache::{
    get_parameter_data_from_id, parameter_id, verifying_key_id,
};

use super::wire::{send, send_file};
use crate::challenges::Draw;
use crate::kinds::{constraints, split, Fields};
use crate::partition::{hash_paths, Partition};
use crate::registry::{Kind, ProofType};
use crate::scalars::bytes_of;
use crate::verifier::Statement;
use crate::witness::Hash;
use crate::{aggregate, samples};

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    /// Gives the names and published digests of the .params and .vk files.
    Describe { kind: Kind, sector_size: u64 },
    /// Gives the counts, and then batches until all rows are sent.
    Record { kind: Kind, sector_size: u64 },
    /// Computes the constants that a PoSt's first `Witness` would.
    WarmUp,
    /// Takes vanilla proofs, and gives the statement and the partitions.
    Split { kind: Kind, fields: Box<Fields> },
    /// Takes partitions, and refuses them as `Witness` would.
    HashPaths,
    /// Takes a partition, and gives a file that holds its witness.
    Witness,
    /// Takes the statement, a proof and a verifying key.
    Verify,
    /// Takes an inner-product SRS, and keeps the tables that `Aggregate` would first make of it.
    PrepareSrs,
    /// Takes the statement, the partitions' proofs and an inner-product SRS, and gives one proof.
    Aggregate,
    /// Takes the statement, that one proof, a verifying key and an inner-product SRS.
    VerifyAggregate,
    /// Gives fields and vanilla proofs.
    Sample {
        kind: Kind,
        registered_proof: u64,
        sector_count: u64,
        is_sealed: bool,
    },
}

pub fn run(command: Command, parts: Vec<Vec<u8>>, draw: Draw) -> Result<()> {
    match command {
        Command::Describe { kind, sector_size } => {
            let identifier = constraints(ProofType::of_size(kind, sector_size)?).identifier()?;
            let [params, vk] =
                [parameter_id(&identifier), verifying_key_id(&identifier)].map(|name| {
                    let published =
                        get_parameter_data_from_id(&name).context("no such file is published");
                    published.map(|file| json!({ "name": name, "digest": file.digest }))
                });
            send(&json!({ "params": params?, "vk": vk? }), &[]);
        }
        Command::Record { kind, sector_size } => {
            let circuit = constraints(ProofType::of_size(kind, sector_size)?);
            let counts = circuit.count()?;
            send(&json!(counts), &[]);
            circuit.record(counts, &mut |batch| {
                let arrays = batch.each_ref().map(|side| {
                    [
                        bytes_of(&side.row_ends),
                        bytes_of(&side.columns),
                        bytes_of(&side.coefficients),
                    ]
                });
                send(&json!({}), arrays.as_flattened());
            })?;
        }
        Command::WarmUp => {
            rayon::join(|| Hash::Of2.variable_count(), || Hash::Of8.variable_count());
            send(&json!({}), &[]);
        }
        Command::Split { kind, fields } => {
            let request = split(kind, &fields, parts, draw)?;
            let partitions = request.partitions.iter().map(bincode::serialize);
            let all = [bincode::serialize(&request.statement)]
                .into_iter()
                .chain(partitions);
            let head = json!({
                "sector_size": request.proof_type.sector_size(),
                "is_aggregated": request.proof_type.is_non_interactive(),
            });
            send_owned(&head, &all.collect::<Result<Vec<_>, _>>()?);
        }
        Command::HashPaths => {
            let partitions = parts.iter().map(|part| bincode::deserialize(part));
            hash_paths(&partitions.collect::<Result<Vec<_>, _>>()?)?;
            send(&json!({}), &[]);
        }
        Command::Witness => {
            let partition: Partition = bincode::deserialize(&parts[0])?;
            let witness = partition.witness()?;
            send_file(&witness.file)?;
            send(&json!(witness.counts), &[]);
        }
        Command::Verify => {
            let statement: Statement = bincode::deserialize(&parts[0])?;
            send(
                &json!({ "valid": statement.is_proved_by(&parts[1], &parts[2])? }),
                &[],
            );
        }
        Command::PrepareSrs => {
            aggregate::prepare(&parts[0])?;
            send(&json!({}), &[]);
        }
        Command::Aggregate => {
            let proof = aggregate::prove(&bincode::deserialize(&parts[0])?, &parts[1], &parts[2])?;
            send(&json!({}), &[&proof]);
        }
        Command::VerifyAggregate => {
            let statement = bincode::deserialize(&parts[0])?;
            let valid = aggregate::verify(&statement, &parts[1], &parts[2], &parts[3])?;
            send(&json!({ "valid": valid }), &[]);
        }
        Command::Sample {
            kind,
            registered_proof,
            sector_count,
            is_sealed,
        } => {
            let proof_type = ProofType::new(kind, registered_proof)?;
            let (fields, vanilla) = if is_sealed {
                samples::sealed(proof_type, sector_count)?
            } else {
                samples::sparse(proof_type, sector_count, draw)?
            };
            send_owned(&json!(fields), &vanilla);
        }
    }
    Ok(())
}

fn send_owned(head: &Value, parts: &[Vec<u8>]) {
    send(head, &parts.iter().map(Vec::as_slice).collect::<Vec<_>>());
}
