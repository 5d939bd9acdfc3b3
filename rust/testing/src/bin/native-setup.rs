//! Writes a test circuit's parameters with bellperson's own generator.
//!
//! Prints a line `["blinding", r, s]` with what native-prover uses, then the circuit's listing.

use std::fs;

use anyhow::{bail, Context, Result};
use bellperson::groth16::generate_random_parameters;
use blstrs::Bls12;
use rand::rngs::StdRng;
use rand::SeedableRng;
use testing::{listing, quoted, Shape};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [path, shape, seed] = &arguments[..] else {
        bail!("usage: native-setup PARAMS CIRCUIT SEED");
    };
    let seed = seed.parse().context("bad SEED")?;
    let circuit = shape.parse::<Shape>()?.with_seed(seed);

    let mut bytes = Vec::new();
    generate_random_parameters::<Bls12, _, _>(circuit, &mut StdRng::seed_from_u64(seed))?
        .write(&mut bytes)?;
    fs::write(path, bytes).with_context(|| format!("cannot write {path}"))?;

    let (r, s) = circuit.blinding();
    println!("[\"blinding\",{},{}]", quoted(&r), quoted(&s));
    print!("{}", listing(circuit)?);
    Ok(())
}
