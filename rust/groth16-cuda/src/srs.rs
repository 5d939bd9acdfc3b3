//! Ownership of a loaded parameter file.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr;

use crate::{ffi, Error};

/// One reference to a loaded `.params` file. The default value refers to none.
#[repr(C)]
#[derive(Debug)]
pub struct SRS {
    pub(crate) raw: ffi::g16_srs,
}

// SAFETY: the handle is a token that the library accepts from any thread.
unsafe impl Send for SRS {}
unsafe impl Sync for SRS {}

impl SRS {
    /// Checks the file's layout and starts to load its points in the background.
    ///
    /// With `cache`, opening the same unchanged file shares these parameters until [`SRS::evict`].
    pub fn try_new(path: PathBuf, cache: bool) -> Result<Self, Error> {
        let c_path = CString::new(path.as_os_str().as_bytes())
            .map_err(|_| Error::bad_argument(format!("the path {path:?} contains a NUL byte")))?;
        let mut srs = Self::default();
        // SAFETY: both pointers outlive the call.
        unsafe { ffi::create_SRS(&mut srs.raw, c_path.as_ptr(), cache) }.into_result()?;
        Ok(srs)
    }

    /// Takes the parameters out of the cache. This and every other reference stay good.
    pub fn evict(&self) {
        // SAFETY: the handle is live or null.
        unsafe { ffi::evict_SRS(&self.raw) }
    }
}

impl Default for SRS {
    fn default() -> Self {
        let handle = ptr::null_mut();
        let raw = ffi::g16_srs { handle };
        Self { raw }
    }
}

impl Clone for SRS {
    fn clone(&self) -> Self {
        // SAFETY: the handle is live or null.
        let raw = unsafe { ffi::clone_SRS(&self.raw) };
        Self { raw }
    }
}

impl Drop for SRS {
    fn drop(&mut self) {
        // SAFETY: this value owns its one reference.
        unsafe { ffi::drop_SRS(&mut self.raw) }
    }
}
