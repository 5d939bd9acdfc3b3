//! Both variants, on the back end that PYSUPRASEAL_BACKEND names.

mod bellperson;
mod curio;
mod parameters;
mod srs;

use std::panic::{catch_unwind, AssertUnwindSafe};

/// Asserts that `work` panics with a message that holds every one of `causes`.
#[track_caller]
fn assert_panics<T>(causes: &[&str], work: impl FnOnce() -> T) {
    let Err(payload) = catch_unwind(AssertUnwindSafe(work)) else {
        panic!("expected a panic about {causes:?}");
    };
    // filecoin-ffi passes on no other type.
    let message = payload.downcast_ref::<&str>().expect("a &'static str");
    for cause in causes {
        assert!(message.contains(cause), "{message:?} lacks {cause:?}");
    }
}
