//! What Filecoin's published crates make of a request. They are the component's reference.
//!
//! The request is JSON on standard input. The arguments are one of:
//!
//! - `witness PARTITION`: writes the other values, the inputs, and the bitmaps of ones and others.
//! - `prove PARTITION PARAMS`: prints bellperson's proof for r = 1 and s = 2.
//! - `time PARTITION`: prints the wall seconds, processor seconds and peak bytes of its synthesis.
//! - `verify PROOF`: prints the verdict on a proof in hex, under FIL_PROOFS_PARAMETER_CACHE's key.

mod bellperson;
mod packer;
mod porep;
mod post;
mod snap_deals;

use std::io::{self, Write};

use ::bellperson::groth16::SuprasealParameters;
use ::bellperson::Circuit;
use anyhow::{bail, Result};
use blstrs::Scalar;
use pysupraseal_filecoin::challenges::Draw;
use pysupraseal_filecoin::kinds::Fields;
use pysupraseal_filecoin::registry::{Kind, ProofType};
use pysupraseal_filecoin::scalars::bytes_of;
use pysupraseal_filecoin::sectors::{by_shape, Shape};
use serde::de::DeserializeOwned;
use serde::Deserialize;

#[derive(Deserialize)]
struct Request {
    kind: Kind,
    registered_proof: u64,
    fields: Fields,
    draw: Draw,
    /// In hex. A PoRep has one, the output of commit phase 1.
    vanilla: Vec<String>,
}

impl Request {
    fn proof_type(&self) -> Result<ProofType> {
        ProofType::new(self.kind, self.registered_proof)
    }

    fn decode_each<Proof: DeserializeOwned>(&self) -> Result<Vec<Proof>> {
        let decode = |text| Ok(bincode::deserialize(&hex::decode(text)?)?);
        self.vanilla.iter().map(decode).collect()
    }
}

trait Reference: Sized {
    fn read(request: Request) -> Result<Self>;
    fn circuit(&self, partition: usize) -> Result<impl Circuit<Scalar> + Send>;
    fn verify(&self, proof: &[u8]) -> Result<bool>;
}

fn run<R: Reference>(request: Request, words: &[&str]) -> Result<()> {
    let reference = R::read(request)?;
    let circuit = |partition: &str| reference.circuit(partition.parse()?);
    match *words {
        ["witness", partition] => {
            let packed = packer::pack(circuit(partition)?)?;
            let scalars = packed.other_values.iter().chain([&packed.inputs]);
            let bitmaps = [bytes_of(&packed.ones), bytes_of(&packed.others)];
            for bytes in scalars.map(|each| bytes_of(each)).chain(bitmaps) {
                io::stdout().write_all(bytes)?;
            }
        }
        ["prove", partition, params] => {
            bellperson::print_proof(
                circuit(partition)?,
                &SuprasealParameters::new(params.into())?,
            )?;
        }
        ["time", partition] => {
            packer::pack(circuit(partition)?)?; // computes the Poseidon constants
            bellperson::time_synthesis(circuit(partition)?)?;
        }
        ["verify", proof] => println!("{}", reference.verify(&hex::decode(proof)?)?),
        _ => bail!("give witness, prove, time or verify, and its arguments"),
    }
    Ok(())
}

fn run_shaped<Tree: Shape>(request: Request, words: &[&str]) -> Result<()> {
    match request.kind {
        Kind::Porep => run::<porep::Porep<Tree>>(request, words),
        Kind::SnapDeals => run::<snap_deals::SnapDeals<Tree>>(request, words),
        Kind::WindowPost | Kind::WinningPost => run::<post::Post<Tree>>(request, words),
    }
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let request: Request = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    by_shape!(
        request.proof_type()?.sector_size(),
        run_shaped,
        request,
        &words
    )
}
