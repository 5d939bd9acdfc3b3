//! A static library over bellperson, as filecoin-ffi is. main.c links it and nothing else of ours.

use std::ffi::c_int;
use std::fs::File;

use anyhow::{ensure, Result};
use bellperson::groth16::{self, SuprasealParameters, VerifyingKey};
use blstrs::Bls12;
use rand::rngs::OsRng;
use testing::Shape;

/// Returns 0 if a fresh proof verifies. Otherwise prints why and returns 1.
#[no_mangle]
pub extern "C" fn prove_and_verify() -> c_int {
    let failure = round_trip().inspect_err(|error| eprintln!("{error:#}"));
    failure.is_err().into()
}

fn round_trip() -> Result<()> {
    let circuit = Shape::Chain(100).with_seed(1);
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("chain.params");
    circuit.shape.write_parameters(&path)?;
    let key = VerifyingKey::<Bls12>::read(File::open(path.with_extension("vk"))?)?;

    let proof =
        groth16::create_random_proof(circuit, &SuprasealParameters::new(path)?, &mut OsRng)?;
    let key = groth16::prepare_verifying_key(&key);
    let accepted = groth16::verify_proof(&key, &proof, &circuit.public_inputs())?;
    ensure!(accepted, "the proof was rejected");
    Ok(())
}
