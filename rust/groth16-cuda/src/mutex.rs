//! The mutex by which a caller's workers take turns on a GPU.

use std::ffi::c_void;

use crate::ffi;

/// Makes a mutex that proofs hold while their kernels run.
pub fn alloc_gpu_mutex() -> *mut c_void {
    // SAFETY: the call has no preconditions.
    let mutex = unsafe { ffi::create_gpu_mutex() };
    assert!(!mutex.is_null(), "no memory is left for a GPU mutex");
    mutex
}

/// Frees a mutex. Proofs that are using it finish normally.
///
/// # Safety
///
/// `mutex` is null, or comes from [`alloc_gpu_mutex`] and is not used again.
pub unsafe fn free_gpu_mutex(mutex: *mut c_void) {
    ffi::destroy_gpu_mutex(mutex)
}
