//! Proving, in one call or split into start and finish.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::checks::{check_layout, check_one_per_circuit};
use crate::panic::panic_with;
use crate::{ffi, Assignment, SRS};

/// Where a batch runs.
pub struct Placement {
    /// From [`crate::alloc_gpu_mutex`], or null.
    pub mutex: *mut c_void,
    /// An index, or -1 for all visible GPUs.
    pub gpu: i32,
}

/// Proves each assignment with its r and s, spreading the batch over the visible GPUs.
///
/// `Scalar` is BLS12-381's Fr and `Proof` is bellperson's, both as blstrs lays them out.
///
/// # Panics
///
/// With the cause, if an argument does not fit or proving fails.
pub fn generate_groth16_proofs<Scalar, Proof>(
    assignments: &[Assignment<Scalar>],
    r: &[Scalar],
    s: &[Scalar],
    proofs: &mut [Proof],
    srs: &SRS,
) {
    let mutex = ptr::null_mut();
    prove(assignments, r, s, proofs, srs, Placement { mutex, gpu: -1 });
}

/// [`generate_groth16_proofs`] on a given GPU and under a given mutex.
pub fn prove<Scalar, Proof>(
    assignments: &[Assignment<Scalar>],
    r: &[Scalar],
    s: &[Scalar],
    proofs: &mut [Proof],
    srs: &SRS,
    placement: Placement,
) {
    check_blinding(r, s, assignments.len());
    check_proofs(proofs, assignments.len());
    // SAFETY: the slices are checked; the caller vouches for the pointers in the assignments.
    panic_on_error(unsafe {
        ffi::generate_groth16_proofs_c(
            assignments.as_ptr().cast(),
            assignments.len(),
            r.as_ptr().cast(),
            s.as_ptr().cast(),
            proofs.as_mut_ptr().cast(),
            &srs.raw,
            placement.mutex,
            placement.gpu,
        )
    });
}

/// The device's part of [`prove`]. Returns a handle to finish or drop.
pub fn start<Scalar>(
    assignments: &[Assignment<Scalar>],
    r: &[Scalar],
    s: &[Scalar],
    srs: &SRS,
    placement: Placement,
) -> *mut c_void {
    check_blinding(r, s, assignments.len());
    let mut handle = ptr::null_mut();
    // SAFETY: as in prove.
    panic_on_error(unsafe {
        ffi::generate_groth16_proofs_start_c(
            assignments.as_ptr().cast(),
            assignments.len(),
            r.as_ptr().cast(),
            s.as_ptr().cast(),
            &srs.raw,
            placement.mutex,
            placement.gpu,
            &mut handle,
        )
    });
    pending_counts().insert(handle.addr(), assignments.len());
    handle
}

/// Writes the proofs of a started batch and consumes its handle. Any thread may call it.
///
/// # Panics
///
/// With the cause, if the handle is not pending, `proofs` does not fit, or proving fails. A handle
/// whose `proofs` did not fit is still pending.
#[allow(clippy::not_unsafe_ptr_arg_deref)] // The handle is a token, and is looked up first.
pub fn finish_groth16_proof<Proof>(handle: *mut c_void, proofs: &mut [Proof]) {
    {
        let mut counts = pending_counts();
        let Some(&count) = counts.get(&handle.addr()) else {
            panic!("the handle is not pending: it was finished, dropped or never started");
        };
        check_proofs(proofs, count);
        counts.remove(&handle.addr());
    }
    // SAFETY: the handle is pending, and proofs has room for its batch.
    panic_on_error(unsafe { ffi::finalize_groth16_proof_c(handle, proofs.as_mut_ptr().cast()) });
}

/// Abandons a started batch. A consumed handle is ignored: Curio's bellperson drops one when
/// [`finish_groth16_proof`] panics.
///
/// # Safety
///
/// `handle` is null or was returned by a start.
pub unsafe fn drop_pending_proof(handle: *mut c_void) {
    pending_counts().remove(&handle.addr());
    ffi::destroy_pending_proof(handle)
}

/// The batch size of each pending handle. The C function that finishes one takes no length, so
/// without this a short slice would be overrun.
fn pending_counts() -> MutexGuard<'static, BTreeMap<usize, usize>> {
    static COUNTS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
    COUNTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn check_blinding<Scalar>(r: &[Scalar], s: &[Scalar], circuit_count: usize) {
    check_layout::<Scalar>("scalar", size_of::<ffi::g16_scalar>());
    check_one_per_circuit("r", r, circuit_count);
    check_one_per_circuit("s", s, circuit_count);
}

fn check_proofs<Proof>(proofs: &[Proof], circuit_count: usize) {
    check_layout::<Proof>("proof", size_of::<ffi::g16_proof>());
    check_one_per_circuit("proofs", proofs, circuit_count);
}

fn panic_on_error(status: ffi::g16_error) {
    if let Err(error) = status.into_result() {
        panic_with(error);
    }
}
