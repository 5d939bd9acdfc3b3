//! pysupraseal's Groth16 prover behind the interface of supraseal-c2, for bellperson 0.26 and 0.27.
//!
//! One `[patch.crates-io]` entry puts it in place; docs/filecoin.md has the steps.

pub use groth16_cuda::{generate_groth16_proofs, Assignment, Error, SRS};

groth16_cuda::batch_function! {
    /// [`generate_groth16_proofs`] as bellperson 0.26 calls it, with 19 arguments.
    pub fn generate_groth16_proof<Scalar, Word, Proof>(
        assignments, r, s, proofs: &mut [Proof], srs: &SRS
    ) {
        generate_groth16_proofs(assignments, r, s, proofs, srs)
    }
}
