//! What Python can ask for. Each command has one reply, except `record`.

use anyhow::{Context, Result};
use pysupraseal_filecoin::kinds::{operations, seal_type, Fields};
use pysupraseal_filecoin::packer::Packed;
use pysupraseal_filecoin::registry::{Kind, ProofType};
use pysupraseal_filecoin::samples::sample;
use pysupraseal_filecoin::scalars::bytes_of;
use serde::Deserialize;
use serde_json::json;
use storage_proofs_core::parameter_cache::{
    get_parameter_data_from_id, parameter_id, verifying_key_id,
};

use crate::wire::{send, send_lazily};

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    /// Gives the names and published digests of the .params and .vk files.
    Describe { kind: Kind, sector_size: u64 },
    /// Gives the counts, and then batches until all rows are sent.
    Record { kind: Kind, sector_size: u64 },
    /// Takes vanilla proofs, and gives the statement and the partitions. A PoRep names its own type.
    Check {
        kind: Kind,
        registered_proof: Option<u64>,
        fields: Box<Fields>,
    },
    /// Takes a partition.
    Witness { proof_type: ProofType },
    /// Takes the statement and a proof.
    Verify { proof_type: ProofType },
    /// Gives fields and vanilla proofs.
    Sample {
        kind: Kind,
        registered_proof: u64,
        sector_count: u64,
    },
}

pub fn run(command: Command, parts: &[Vec<u8>]) -> Result<()> {
    match command {
        Command::Describe { kind, sector_size } => {
            let identifier = operations(ProofType::of_size(kind, sector_size)?).identifier()?;
            let [params, vk] =
                [parameter_id(&identifier), verifying_key_id(&identifier)].map(|name| {
                    let published =
                        get_parameter_data_from_id(&name).context("no such file is published");
                    published.map(|file| json!({ "name": name, "digest": file.digest }))
                });
            send(&json!({ "params": params?, "vk": vk? }), &[]);
        }
        Command::Record { kind, sector_size } => {
            let circuit = operations(ProofType::of_size(kind, sector_size)?);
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
        Command::Check {
            kind,
            registered_proof,
            fields,
        } => {
            let proof_type = match registered_proof {
                Some(number) => ProofType::new(kind, number)?,
                None => seal_type(&parts[0])?,
            };
            let checked = operations(proof_type).check(&fields, parts)?;
            let parts = [&checked.statement].into_iter().chain(&checked.partitions);
            let head = json!({ "proof_type": proof_type, "sector_size": proof_type.sector_size() });
            send(&head, &parts.map(Vec::as_slice).collect::<Vec<_>>());
        }
        Command::Witness { proof_type } => send_witness(operations(proof_type).witness(&parts[0])?),
        Command::Verify { proof_type } => {
            let valid = operations(proof_type).verify(&parts[0], &parts[1])?;
            send(&json!({ "valid": valid }), &[]);
        }
        Command::Sample {
            kind,
            registered_proof,
            sector_count,
        } => {
            let (fields, vanilla) = sample(ProofType::new(kind, registered_proof)?, sector_count)?;
            send(
                &json!(fields),
                &vanilla.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            );
        }
    }
    Ok(())
}

fn send_witness(witness: Packed) {
    let arrays = [
        bytes_of(&witness.inputs),
        bytes_of(&witness.ones),
        bytes_of(&witness.others),
    ];
    let pieces = witness.other_values;
    let value_bytes = pieces.iter().map(|piece| bytes_of(piece).len()).sum();
    let lengths = arrays.iter().map(|array| array.len()).chain([value_bytes]);
    send_lazily(
        &json!({ "aux_count": witness.aux_count }),
        lengths.collect(),
        |write| {
            arrays.into_iter().for_each(&mut *write);
            pieces.into_iter().for_each(|piece| write(bytes_of(&piece)));
        },
    );
}
