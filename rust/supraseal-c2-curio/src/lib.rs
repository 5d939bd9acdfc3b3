//! pysupraseal's Groth16 prover behind the interface of Curio's fork of supraseal-c2, for cuzk.
//!
//! It links the CUDA runtime too, so cuzk's own `cudaHostAlloc` and `cudaFreeHost` resolve.

use std::ffi::c_void;

pub use groth16_cuda::{
    alloc_gpu_mutex, drop_pending_proof, finish_groth16_proof, free_gpu_mutex,
    generate_groth16_proofs, Assignment, Error, SRS,
};
use groth16_cuda::{batch_function, Placement};

batch_function! {
    /// [`generate_groth16_proofs`] as Curio's bellperson calls it, with 21 arguments.
    ///
    /// `mutex` is from [`alloc_gpu_mutex`], or null. `gpu` is an index, or -1 for all.
    pub fn generate_groth16_proof<Scalar, Word, Proof>(
        assignments, r, s, proofs: &mut [Proof], srs: &SRS, mutex: *mut c_void, gpu: i32
    ) {
        groth16_cuda::prove(assignments, r, s, proofs, srs, Placement { mutex, gpu })
    }
}

batch_function! {
    /// The device's part of [`generate_groth16_proof`]. Returns a handle for
    /// [`finish_groth16_proof`] or [`drop_pending_proof`].
    ///
    /// On return the mutex is free, and a, b, c, r and s may be freed. Keep the inputs, the aux
    /// values and the bitmaps until the handle is consumed.
    pub fn start_groth16_proof<Scalar, Word>(
        assignments, r, s, srs: &SRS, mutex: *mut c_void, gpu: i32
    ) -> *mut c_void {
        groth16_cuda::start(assignments, r, s, srs, Placement { mutex, gpu })
    }
}
