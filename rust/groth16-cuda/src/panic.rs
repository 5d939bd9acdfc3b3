//! Panics whose cause reaches the caller of filecoin-ffi, which passes on only a `&'static str`.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::panic::panic_any;
use std::sync::{Mutex, PoisonError};

#[track_caller]
pub(crate) fn panic_with(cause: impl Display) -> ! {
    panic_any(made_static(cause.to_string()))
}

/// Each text is leaked only once, however often a caller tries again.
fn made_static(text: String) -> &'static str {
    static LEAKED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut leaked = LEAKED.lock().unwrap_or_else(PoisonError::into_inner);
    leaked.get(text.as_str()).copied().unwrap_or_else(|| {
        let text: &str = text.leak();
        leaked.insert(text);
        text
    })
}
