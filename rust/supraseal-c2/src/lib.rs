//! pysupraseal's Groth16 prover behind the interface of supraseal-c2, for bellperson 0.26 and 0.27.
//!
//! One `[patch.crates-io]` entry puts it in place; docs/filecoin.md has the steps.

use groth16_cuda::Batch;
pub use groth16_cuda::{generate_groth16_proofs, Assignment, Error, SRS};

/// [`generate_groth16_proofs`] as bellperson 0.26 calls it.
///
/// `a`, `b`, `c`, `inputs` and `aux` hold one pointer for each circuit. The sizes, the bitmaps of
/// 64-bit words and their numbers of set bits are common to all.
#[allow(clippy::too_many_arguments)]
pub fn generate_groth16_proof<Scalar, Word, Proof>(
    a: &[*const Scalar],
    b: &[*const Scalar],
    c: &[*const Scalar],
    row_count: usize,
    inputs: &[*const Scalar],
    aux: &[*const Scalar],
    input_count: usize,
    aux_count: usize,
    a_aux_bitmap: &[Word],
    b_input_bitmap: &[Word],
    b_aux_bitmap: &[Word],
    a_aux_set: usize,
    b_input_set: usize,
    b_aux_set: usize,
    circuit_count: usize,
    r: &[Scalar],
    s: &[Scalar],
    proofs: &mut [Proof],
    srs: &SRS,
) {
    let batch = Batch {
        circuit_count,
        rows: ([a, b, c], row_count),
        inputs: (inputs, input_count),
        aux: (aux, aux_count),
        densities: (
            [a_aux_bitmap, b_input_bitmap, b_aux_bitmap],
            [a_aux_set, b_input_set, b_aux_set],
        ),
    };
    generate_groth16_proofs(&batch.assignments(), r, s, proofs, srs);
}
