//! The published bellperson releases, proving through the supraseal-c2 variant.

macro_rules! release_tests {
    ($module:ident, $bellperson:ident) => {
        mod $module {
            use std::fs::File;

            use anyhow::Result;
            use blstrs::Bls12;
            use rand::rngs::OsRng;
            use testing::{Setup, Shape};
            use $bellperson::groth16::{self, SuprasealParameters, VerifyingKey};

            const SHA256: Shape = Shape::Sha256(55);

            fn load(setup: &Setup) -> Result<SuprasealParameters<Bls12>> {
                Ok(SuprasealParameters::new(setup.path.clone())?)
            }

            #[test]
            fn a_sha256_proof_verifies_for_its_digest_only() -> Result<()> {
                let setup = Setup::new(SHA256)?;
                let (circuit, other) = (SHA256.with_seed(1), SHA256.with_seed(2));
                let proof = groth16::create_random_proof(circuit, &load(&setup)?, &mut OsRng)?;

                let key = VerifyingKey::read(File::open(setup.path.with_extension("vk"))?)?;
                let key = groth16::prepare_verifying_key(&key);
                assert!(groth16::verify_proof(
                    &key,
                    &proof,
                    &circuit.public_inputs()
                )?);
                assert!(!groth16::verify_proof(
                    &key,
                    &proof,
                    &other.public_inputs()
                )?);
                Ok(())
            }

            #[test]
            fn a_batch_has_the_bytes_of_the_native_prover() -> Result<()> {
                for shape in [SHA256, Shape::Chain(1000)] {
                    let setup = Setup::new(shape)?;
                    let circuits = [1, 2, 3].map(|seed| shape.with_seed(seed));
                    let (r, s) = circuits.iter().map(|circuit| circuit.blinding()).unzip();
                    let proofs =
                        groth16::create_proof_batch(circuits.into(), &load(&setup)?, r, s)?;

                    let (mut ours, mut native) = (Vec::new(), Vec::new());
                    for (circuit, proof) in circuits.into_iter().zip(proofs) {
                        proof.write(&mut ours)?;
                        setup.prove_natively(circuit, 1)?[0]
                            .proof
                            .write(&mut native)?;
                    }
                    assert_eq!(ours.len(), 3 * 192);
                    assert_eq!(hex::encode(ours), hex::encode(native), "{shape}");
                }
                Ok(())
            }

            #[test]
            fn the_wrong_parameters_panic_with_both_sizes() -> Result<()> {
                let setup = Setup::new(Shape::Chain(100))?;
                let (circuit, parameters) = (Shape::Chain(110).with_seed(1), load(&setup)?);
                crate::assert_panics(&["101", "111"], || {
                    groth16::create_random_proof(circuit, &parameters, &mut OsRng)
                });
                Ok(())
            }
        }
    };
}

release_tests!(v0_26, bellperson_026);
release_tests!(v0_27, bellperson);
