//! A non-interactive PoRep's one proof, which bellperson's SnarkPack makes of its partitions'.
//!
//! filecoin-proofs' own functions find their files through the environment, and decompress 128
//! times as many points of the SRS as one sector needs. So bellperson is called directly.

use std::sync::Mutex;

use anyhow::{ensure, Context, Result};
use bellperson::groth16::aggregate::{
    aggregate_proofs, verify_aggregate_proof, AggregateProof, AggregateVersion, GenericSRS,
    ProverSRS,
};
use bellperson::groth16::{prepare_verifying_key, Proof, VerifyingKey};
use blstrs::{Bls12, Scalar};
use rand::rngs::OsRng;
use sha2::{Digest, Sha256};

use crate::verifier::Statement;

const VERSION: AggregateVersion = AggregateVersion::V2;
/// After the replica's id and comm_d.
const PLACE_OF_COMM_R: usize = 2;

type Tables = ProverSRS<Bls12>;

/// With the SRS that they were made of. Aggregating takes them away, since they are large.
static PREPARED: Mutex<Option<(Vec<u8>, Tables)>> = Mutex::new(None);

/// Here and below, `srs` has the format of the published file, and two powers for each proof.
pub fn prepare(srs: &[u8]) -> Result<()> {
    let tables = take_tables(srs)?;
    *PREPARED.lock().expect("no holder panics") = Some((srs.to_vec(), tables));
    Ok(())
}

pub fn prove(statement: &Statement, partitions: &[u8], srs: &[u8]) -> Result<Vec<u8>> {
    let inputs = statement.inputs();
    let proofs = padded(Proof::read_many(partitions, inputs.len())?);
    let tables = take_tables(srs)?;
    let mut bytes = vec![];
    aggregate_proofs(&tables, &transcript(&inputs), &proofs, VERSION)?.write(&mut bytes)?;
    Ok(bytes)
}

/// An error is the fault of the key or of the SRS.
pub fn verify(statement: &Statement, mut proof: &[u8], key: &[u8], srs: &[u8]) -> Result<bool> {
    let (key, ic) = statement.fitting_key(key)?;
    ensure!(
        ic.iter().all(|point| point.is_torsion_free().into()),
        "an input's point is outside the group"
    );
    let inputs = padded(statement.inputs());
    let srs = read_srs(srs)?.specialize_vk(inputs.len());
    let (Ok(proof), []) = (AggregateProof::read(&mut proof), proof) else {
        return Ok(false);
    };
    let (key, bound) = (VerifyingKey { ic, ..key }, transcript(&inputs));
    let key = prepare_verifying_key(&key);
    let verdict = verify_aggregate_proof(&srs, &key, OsRng, &inputs, &proof, &bound, VERSION);
    Ok(verdict.unwrap_or(false))
}

fn take_tables(srs: &[u8]) -> Result<Tables> {
    let prepared = PREPARED.lock().expect("no holder panics").take();
    if let Some((_, tables)) = prepared.filter(|(source, _)| source == srs) {
        return Ok(tables);
    }
    let powers = read_srs(srs)?;
    let proof_count = powers.g_alpha_powers.len() / 2;
    Ok(powers.specialize_prover(proof_count))
}

fn read_srs(mut srs: &[u8]) -> Result<GenericSRS<Bls12>> {
    GenericSRS::read(&mut srs).context("a point of the SRS is damaged")
}

/// To a power of two, with the last one repeated.
fn padded<Item: Clone>(mut items: Vec<Item>) -> Vec<Item> {
    let last = items[items.len() - 1].clone();
    items.resize(items.len().next_power_of_two(), last);
    items
}

fn transcript(inputs: &[Vec<Scalar>]) -> [u8; 32] {
    Sha256::digest(inputs[0][PLACE_OF_COMM_R].to_bytes_le()).into()
}
