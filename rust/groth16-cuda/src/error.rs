//! The library's errors as Rust values.

use std::ffi::CStr;
use std::fmt;

use crate::ffi;

/// A failure and its cause.
#[derive(Debug)]
pub struct Error {
    /// One of the `G16_ERROR_` values of groth16_cuda.h.
    pub code: i32,
    message: String,
}

impl Error {
    pub(crate) fn bad_argument(message: String) -> Self {
        let code = ffi::ERROR_ARGUMENT;
        Self { code, message }
    }
}

impl ffi::g16_error {
    pub(crate) fn into_result(self) -> Result<(), Error> {
        // SAFETY: the library hands over a C string from malloc, or null.
        let message = (!self.message.is_null()).then(|| unsafe {
            let text = CStr::from_ptr(self.message).to_string_lossy().into_owned();
            ffi::free(self.message.cast());
            text
        });
        match self.code {
            ffi::OK => Ok(()),
            code => Err(Error {
                code,
                message: message.unwrap_or_else(|| format!("libgroth16_cuda error {code}")),
            }),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.message
    }
}
