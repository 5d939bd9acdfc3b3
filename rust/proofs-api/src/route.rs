//! Who makes a proof: the daemon, or failing that the published code.

use anyhow::{bail, ensure, Result};

use crate::daemon;
use crate::job::{Job, Kind};
use crate::settings::{self, DAEMON, FALLBACK};

pub struct Route {
    kind: Kind,
    address: Option<String>,
    may_fall_back: bool,
}

impl Route {
    pub fn of(kind: Kind) -> Result<Self> {
        let (address, may_fall_back) = (settings::daemon_address(), settings::may_fall_back()?);
        ensure!(
            address.is_some() || may_fall_back,
            "{FALLBACK} is 0, but {DAEMON} is not set"
        );
        if address.is_none() {
            log::info!("{DAEMON} is not set, so filecoin-proofs makes this {kind}");
        }
        Ok(Self {
            kind,
            address,
            may_fall_back,
        })
    }

    pub fn has_daemon(&self) -> bool {
        self.address.is_some()
    }

    /// The jobs' proofs, joined. `None` leaves the call to the published code, even if the daemon
    /// calls the input bad: a mistake in that verdict must not cost a proof.
    pub fn prove(&self, jobs: impl FnOnce() -> Result<Vec<Job>>) -> Result<Option<Vec<u8>>> {
        let Some(address) = &self.address else {
            return Ok(None);
        };
        let attempt = || daemon::prove(address, settings::time_limit(self.kind)?, jobs()?);
        let cause = match attempt() {
            Ok(proof) => return Ok(Some(proof)),
            Err(cause) => cause,
        };
        // In one string, since filecoin-ffi shows only the outermost error of a PoSt.
        let failure = format!("no {} from pysupraseal at {address}: {cause:#}", self.kind);
        if !self.may_fall_back {
            bail!(failure);
        }
        log::warn!("{failure}. Going on with filecoin-proofs");
        Ok(None)
    }
}
