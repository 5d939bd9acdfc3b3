//! Checks that the callers' unbounded generics and separate lengths leave to run time.

use crate::panic::panic_with;

pub(crate) fn check_one_per_circuit<T>(name: &str, items: &[T], circuit_count: usize) {
    let length = items.len();
    if length != circuit_count {
        panic_with(format!(
            "{name} has length {length}, but the number of circuits is {circuit_count}"
        ));
    }
}

/// The library reads `T` as `bytes` bytes of 64-bit words.
pub(crate) fn check_layout<T>(name: &str, bytes: usize) {
    let (size, alignment) = (size_of::<T>(), align_of::<T>());
    if size != bytes || alignment < align_of::<u64>() {
        panic_with(format!(
            "a {name} must be {bytes} bytes aligned to 8, but {} is {size} aligned to {alignment}",
            std::any::type_name::<T>()
        ));
    }
}
