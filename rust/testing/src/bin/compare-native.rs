//! Times bellperson's own prover and ours on the same circuits, parameters and cores.
//!
//! A time covers synthesis and proving, with the parameters already in memory.

use std::time::Instant;

use anyhow::{ensure, Result};
use bellperson::groth16::{create_proof_batch, SuprasealParameters};
use testing::{Setup, Shape};

const RUNS: usize = 3;
/// 19 SHA-256 blocks nearly fill a domain of 2^19 rows; the chain fills one of 2^18.
const CIRCUITS: [(&str, Shape); 2] = [
    ("SHA-256", Shape::Sha256(19 * 64 - 9)),
    ("full width", Shape::Chain((1 << 18) - 3)),
];

fn main() -> Result<()> {
    let threads = std::thread::available_parallelism()?;
    println!("Median of {RUNS} proofs after one to warm up, on {threads} threads");
    println!("circuit         rows   bellperson  pysupraseal    ratio");
    for (name, shape) in CIRCUITS {
        let rows = testing::row_count(shape.with_seed(0))?;
        let (native, ours) = compare(shape)?;
        let ratio = native / ours;
        println!("{name:<12}{rows:>8}{native:>11.2} s{ours:>11.2} s{ratio:>8.2}x");
    }
    Ok(())
}

fn compare(shape: Shape) -> Result<(f64, f64)> {
    let circuit = shape.with_seed(1);
    let setup = Setup::new(shape)?;
    let native_runs = setup.prove_natively(circuit, 1 + RUNS)?;

    let parameters = SuprasealParameters::new(setup.path.clone())?;
    let (r, s) = circuit.blinding();
    let mut ours = Vec::new();
    for native in &native_runs {
        let started = Instant::now();
        let proofs = create_proof_batch(vec![circuit], &parameters, vec![r], vec![s])?;
        ours.push(started.elapsed().as_secs_f64());
        ensure!(
            setup.accepts(circuit, &proofs[0])?,
            "our proof was rejected"
        );
        ensure!(proofs[0] == native.proof, "the two provers disagree");
    }
    let native = native_runs.iter().map(|run| run.seconds).collect();
    Ok((warm_median(native), warm_median(ours)))
}

fn warm_median(mut seconds: Vec<f64>) -> f64 {
    let warm = &mut seconds[1..];
    warm.sort_by(f64::total_cmp);
    warm[warm.len() / 2]
}
