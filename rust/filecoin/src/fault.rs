//! What is wrong with vanilla proofs, in words.

use std::collections::BTreeSet;

use anyhow::{bail, Result};

pub struct Fault {
    /// In a PoSt, the sector that the provider must declare faulty.
    pub sector: Option<u64>,
    pub reason: String,
}

/// Gives the first fault's reason, and every bad sector's number.
pub fn refuse_any(faults: &[Fault]) -> Result<()> {
    let Some(Fault { reason, .. }) = faults.first() else {
        return Ok(());
    };
    let sectors: BTreeSet<_> = faults.iter().filter_map(|fault| fault.sector).collect();
    let numbers: Vec<_> = sectors.iter().map(u64::to_string).collect();
    let which = match &numbers[..] {
        [] => bail!("{reason}"),
        [only] => format!("sector {only} is bad"),
        several => format!("sectors {} are bad", several.join(", ")),
    };
    bail!("the vanilla proofs do not verify for this randomness, as {which}: {reason}")
}
