//! Proves a test circuit with bellperson's own prover. It is a program of its own because the
//! supraseal feature compiles that prover out.
//!
//! With KEY, proofs are verified against that `.vk` file, and every point of PARAMS is checked to
//! be in its subgroup. Each run prints a line: its seconds, then the proof in hexadecimal.

use std::fs::File;
use std::io::BufReader;
use std::time::Instant;

use anyhow::{bail, ensure, Context, Result};
use bellperson::groth16::{
    create_proof, prepare_verifying_key, verify_proof, Parameters, VerifyingKey,
};
use blstrs::Bls12;
use testing::Shape;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [path, shape, seed, runs, key_path @ ..] = &arguments[..] else {
        bail!("usage: native-prover PARAMS CIRCUIT SEED RUNS [KEY]");
    };
    let circuit = shape
        .parse::<Shape>()?
        .with_seed(seed.parse().context("bad SEED")?);
    let runs: usize = runs.parse().context("bad RUNS")?;
    let key_path = key_path.first();

    let parameters = File::open(path)
        .and_then(|file| Parameters::<Bls12>::read(BufReader::new(file), key_path.is_some()))
        .with_context(|| format!("cannot read {path}"))?;
    let key = prepare_verifying_key(&match key_path {
        Some(path) => File::open(path)
            .and_then(|file| VerifyingKey::read(BufReader::new(file)))
            .with_context(|| format!("cannot read {path}"))?,
        None => parameters.vk.clone(),
    });
    let (r, s) = circuit.blinding();
    for _ in 0..runs {
        let started = Instant::now();
        let proof = create_proof(circuit, &parameters, r, s)?;
        let seconds = started.elapsed().as_secs_f64();

        let accepted = verify_proof(&key, &proof, &circuit.public_inputs())?;
        ensure!(accepted, "bellperson rejects its own proof");
        let mut bytes = Vec::new();
        proof.write(&mut bytes)?;
        println!("{seconds} {}", hex::encode(bytes));
    }
    Ok(())
}
