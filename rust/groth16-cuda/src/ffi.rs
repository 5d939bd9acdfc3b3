//! The declarations of include/groth16_cuda.h that the drop-in uses.

use std::ffi::{c_char, c_int, c_void};

use crate::SRS;

pub const OK: c_int = 0;
pub const ERROR_ARGUMENT: c_int = 1;
pub const SCALAR_BYTES: usize = 32;
pub const PROOF_BYTES: usize = 384;

#[repr(C)]
#[must_use]
pub struct Status {
    pub code: c_int,
    pub message: *mut c_char,
}

extern "C" {
    pub fn free(memory: *mut c_void);

    pub fn create_SRS(out: *mut SRS, path: *const c_char, cache: bool) -> Status;
    pub fn clone_SRS(srs: *const SRS) -> SRS;
    pub fn evict_SRS(srs: *const SRS);
    pub fn drop_SRS(srs: *mut SRS);

    pub fn create_gpu_mutex() -> *mut c_void;
    pub fn destroy_gpu_mutex(mutex: *mut c_void);

    pub fn generate_groth16_proofs_c(
        assignments: *const c_void,
        count: usize,
        r: *const c_void,
        s: *const c_void,
        proofs: *mut c_void,
        srs: *const SRS,
        mutex: *mut c_void,
        gpu: c_int,
    ) -> Status;
    pub fn generate_groth16_proofs_start_c(
        assignments: *const c_void,
        count: usize,
        r: *const c_void,
        s: *const c_void,
        srs: *const SRS,
        mutex: *mut c_void,
        gpu: c_int,
        pending: *mut *mut c_void,
    ) -> Status;
    pub fn finalize_groth16_proof_c(pending: *mut c_void, proofs: *mut c_void) -> Status;
    pub fn destroy_pending_proof(pending: *mut c_void);
}
