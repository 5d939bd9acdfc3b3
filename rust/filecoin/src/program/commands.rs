//! What Python can ask for. Each command has one reply, except `record`.

use anyhow::{Context, Result};
use pysupraseal_filecoin::kinds::{constraints, split, Fields};
use pysupraseal_filecoin::partition::{hash_paths, Partition};
use pysupraseal_filecoin::registry::{Kind, ProofType};
use pysupraseal_filecoin::samples;
use pysupraseal_filecoin::scalars::bytes_of;
use pysupraseal_filecoin::verifier::Statement;
use serde::Deserialize;
use serde_json::{json, Value};
use storage_proofs_core::parameter_cache::{
    get_parameter_data_from_id, parameter_id, verifying_key_id,
};

use crate::wire::{send, send_file};

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    /// Gives the names and published digests of the .params and .vk files.
    Describe { kind: Kind, sector_size: u64 },
    /// Gives the counts, and then batches until all rows are sent.
    Record { kind: Kind, sector_size: u64 },
    /// Takes vanilla proofs, and gives the statement and the partitions.
    Split { kind: Kind, fields: Box<Fields> },
    /// Takes partitions, and refuses them as `Witness` would.
    HashPaths,
    /// Takes a partition, and gives a file that holds its witness.
    Witness,
    /// Takes the statement, a proof and a verifying key.
    Verify,
    /// Gives fields and vanilla proofs.
    Sample {
        kind: Kind,
        registered_proof: u64,
        sector_count: u64,
        is_sealed: bool,
    },
}

pub fn run(command: Command, parts: &[Vec<u8>]) -> Result<()> {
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
        Command::Split { kind, fields } => {
            let request = split(kind, &fields, parts)?;
            let partitions = request.partitions.iter().map(bincode::serialize);
            let all = [bincode::serialize(&request.statement)]
                .into_iter()
                .chain(partitions);
            let head = json!({ "sector_size": request.proof_type.sector_size() });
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
        Command::Sample {
            kind,
            registered_proof,
            sector_count,
            is_sealed,
        } => {
            let make = if is_sealed {
                samples::sealed
            } else {
                samples::sparse
            };
            let (fields, vanilla) = make(ProofType::new(kind, registered_proof)?, sector_count)?;
            send_owned(&json!(fields), &vanilla);
        }
    }
    Ok(())
}

fn send_owned(head: &Value, parts: &[Vec<u8>]) {
    send(head, &parts.iter().map(Vec::as_slice).collect::<Vec<_>>());
}
