//! The environment's settings, which each call reads anew.

use std::env;
use std::time::Duration;

use anyhow::{bail, Context, Result};

use crate::job::Kind;

pub const DAEMON: &str = "PYSUPRASEAL_DAEMON";
pub const FALLBACK: &str = "PYSUPRASEAL_FALLBACK";

fn read(name: &str) -> Option<String> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

pub fn daemon_address() -> Option<String> {
    read(DAEMON)
}

pub fn may_fall_back() -> Result<bool> {
    match read(FALLBACK).as_deref() {
        None | Some("1") => Ok(true),
        Some("0") => Ok(false),
        Some(other) => bail!("{FALLBACK} is {other:?}; give 0 or 1"),
    }
}

/// A PoSt's default leaves half or more of the network's deadline to the published code.
pub fn time_limit(kind: Kind) -> Result<Duration> {
    let (name, default_seconds) = match kind {
        Kind::Porep => ("PYSUPRASEAL_POREP_TIMEOUT", 3600),
        Kind::SnapDeals => ("PYSUPRASEAL_SNAP_DEALS_TIMEOUT", 3600),
        Kind::WindowPost => ("PYSUPRASEAL_WINDOW_POST_TIMEOUT", 600),
        Kind::WinningPost => ("PYSUPRASEAL_WINNING_POST_TIMEOUT", 10),
    };
    let Some(text) = read(name) else {
        return Ok(Duration::from_secs(default_seconds));
    };
    let seconds = text.parse::<u32>().ok().filter(|&seconds| seconds > 0);
    let seconds =
        seconds.with_context(|| format!("{name} is {text:?}; give whole seconds, 1 or more"))?;
    Ok(Duration::from_secs(seconds.into()))
}
