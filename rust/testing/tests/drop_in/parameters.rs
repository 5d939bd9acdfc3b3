//! The tests' own parameter generator, against bellperson's.

use anyhow::Result;
use bellperson::groth16::generate_parameters;
use blstrs::{Bls12, G1Projective, G2Projective};
use group::Group;
use testing::{write_parameters, Shape, Trapdoor};

#[test]
fn the_same_trapdoor_gives_bellpersons_files() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("circuit.params");
    // SHA-256 has variables that A or B does not use; five steps fill their domain exactly.
    for circuit in [Shape::Sha256(2), Shape::Chain(5)].map(|shape| shape.with_seed(0)) {
        let trapdoor = Trapdoor::random();
        write_parameters(|| circuit, &trapdoor, &path)?;

        let (g1, g2) = (G1Projective::generator(), G2Projective::generator());
        let theirs = generate_parameters::<Bls12, _>(
            circuit,
            g1,
            g2,
            trapdoor.alpha,
            trapdoor.beta,
            trapdoor.gamma,
            trapdoor.delta,
            trapdoor.tau,
        )?;
        let (mut parameters, mut key) = (Vec::new(), Vec::new());
        theirs.write(&mut parameters)?;
        theirs.vk.write(&mut key)?;

        assert!(
            std::fs::read(&path)? == parameters,
            "{}: .params",
            circuit.shape
        );
        assert!(
            std::fs::read(path.with_extension("vk"))? == key,
            "{}: .vk",
            circuit.shape
        );
    }
    Ok(())
}
