//! pysupraseal's Groth16 prover behind the interface of Curio's fork of supraseal-c2, for cuzk.
//!
//! It links the CUDA runtime too, so cuzk's own `cudaHostAlloc` and `cudaFreeHost` resolve.

use std::ffi::c_void;

pub use groth16_cuda::{
    alloc_gpu_mutex, drop_pending_proof, finish_groth16_proof, free_gpu_mutex,
    generate_groth16_proofs, Assignment, Error, SRS,
};
use groth16_cuda::{Batch, Placement};

/// [`generate_groth16_proofs`] as Curio's bellperson calls it.
///
/// `a`, `b`, `c`, `inputs` and `aux` hold one pointer for each circuit; the sizes and bitmaps are
/// common. `mutex` is from [`alloc_gpu_mutex`] or null. `gpu` is an index, or -1 for all.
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
    mutex: *mut c_void,
    gpu: i32,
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
    let placement = Placement { mutex, gpu };
    groth16_cuda::prove(&batch.assignments(), r, s, proofs, srs, placement);
}

/// The device's part of [`generate_groth16_proof`]. Returns a handle for [`finish_groth16_proof`]
/// or [`drop_pending_proof`].
///
/// On return the mutex is free, and a, b, c, r and s may be freed. Keep the inputs, the aux values
/// and the bitmaps until the handle is consumed.
#[allow(clippy::too_many_arguments)]
pub fn start_groth16_proof<Scalar, Word>(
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
    srs: &SRS,
    mutex: *mut c_void,
    gpu: i32,
) -> *mut c_void {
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
    groth16_cuda::start(&batch.assignments(), r, s, srs, Placement { mutex, gpu })
}
