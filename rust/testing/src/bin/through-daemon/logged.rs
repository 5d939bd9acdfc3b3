//! What the crate logs, and checks of what it says.

use std::sync::Mutex;

use anyhow::{bail, ensure, Result};
use log::{LevelFilter, Log, Metadata, Record};

static LINES: Mutex<String> = Mutex::new(String::new());

struct Keeper;

impl Log for Keeper {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("pysupraseal_proofs_api")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            *LINES.lock().unwrap() += &format!("{} {}\n", record.level(), record.args());
        }
    }

    fn flush(&self) {}
}

pub fn install() {
    log::set_logger(&Keeper).expect("there is no other logger");
    log::set_max_level(LevelFilter::Info);
}

pub fn take() -> String {
    std::mem::take(&mut LINES.lock().unwrap())
}

pub fn has(words: &str) -> bool {
    LINES.lock().unwrap().contains(words)
}

pub fn require_warning(words: &str) -> Result<()> {
    let lines = take();
    let is_it = |line: &str| line.starts_with("WARN") && line.contains(words);
    ensure!(lines.lines().any(is_it), "no {words:?} in {lines:?}");
    Ok(())
}

/// Only the outermost message counts, since filecoin-ffi may show no other.
pub fn require_error<T>(result: Result<T>, words: &str) -> Result<()> {
    let Err(error) = result else {
        bail!("the call succeeded, and should have said {words:?}");
    };
    ensure!(
        error.to_string().contains(words),
        "no {words:?} in {error:?}"
    );
    Ok(())
}
