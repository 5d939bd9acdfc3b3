//! What the tests and the benchmark share: parameters on disk, the verifier, the native prover.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{ensure, Context, Result};
use bellperson::groth16::{self, PreparedVerifyingKey, Proof, VerifyingKey};
use blstrs::Bls12;
use tempfile::TempDir;

use crate::{Shape, TestCircuit};

/// Fresh parameters in a folder that lasts as long as this value.
pub struct Setup {
    pub path: PathBuf,
    key: PreparedVerifyingKey<Bls12>,
    _folder: TempDir,
}

pub struct NativeRun {
    pub seconds: f64,
    pub proof: Proof<Bls12>,
}

impl Setup {
    pub fn new(shape: Shape) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("circuit.params");
        shape.write_parameters(&path)?;
        let key = VerifyingKey::read(File::open(path.with_extension("vk"))?)?;
        let key = groth16::prepare_verifying_key(&key);
        Ok(Self {
            path,
            key,
            _folder: folder,
        })
    }

    pub fn accepts(&self, circuit: TestCircuit, proof: &Proof<Bls12>) -> Result<bool> {
        Ok(groth16::verify_proof(
            &self.key,
            proof,
            &circuit.public_inputs(),
        )?)
    }

    /// Proves with bellperson's own prover and the circuit's r and s.
    pub fn prove_natively(&self, circuit: TestCircuit, runs: usize) -> Result<Vec<NativeRun>> {
        let output = Command::new(native_prover()?)
            .arg(&self.path)
            .args([
                circuit.shape.to_string(),
                circuit.seed.to_string(),
                runs.to_string(),
            ])
            .output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "native-prover failed: {complaint}");
        String::from_utf8(output.stdout)?
            .lines()
            .map(parse_run)
            .collect()
    }
}

fn parse_run(line: &str) -> Result<NativeRun> {
    let (seconds, proof) = line
        .split_once(' ')
        .with_context(|| format!("native-prover printed {line:?}"))?;
    Ok(NativeRun {
        seconds: seconds.parse()?,
        proof: Proof::read(&hex::decode(proof)?[..])?,
    })
}

/// Beside this program, or one folder up: Cargo keeps test programs in deps/.
fn native_prover() -> Result<PathBuf> {
    let this_program = std::env::current_exe()?;
    let folders = this_program.ancestors().skip(1).take(2);
    folders
        .map(|folder| folder.join("native-prover"))
        .find(|path| path.is_file())
        .context("native-prover is not built: run `make -C rust programs`")
}
