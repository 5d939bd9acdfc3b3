//! Seals 2 KiB sectors and proves them through pysupraseal-proofs-api and real daemons.
//!
//! `PYTHON posts` is quick. `PYTHON sealing` proves a PoRep and a SnapDeals update, and
//! `PYTHON non-interactive` the 13 partitions of a non-interactive PoRep.
//! The settings and Filecoin's caches belong to the process, so the checks run one at a time.

mod daemon;
mod failures;
mod faults;
mod logged;
mod proofs;
mod sector;

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{bail, ensure, Context, Result};

use sector::Sector;

type Check = (&'static str, fn(&Setup) -> Result<()>);

const POSTS: &[Check] = &[
    ("every form of PoSt", proofs::posts),
    (
        "the payloads of sealing",
        proofs::sealing_without_parameters,
    ),
    ("faulty sectors", faults::faulty_sectors),
    ("bad vanilla proofs", faults::bad_vanilla_proofs),
    ("bad settings", failures::bad_settings),
    ("no daemon", failures::absent),
    ("a daemon that is killed", failures::killed),
    ("a daemon that stops reading", failures::broken_pipe),
    ("a daemon that is stuck", failures::stuck),
    ("a daemon that drains", failures::draining),
    ("a full queue", failures::full_queue),
];
const SEALING: &[Check] = &[("PoRep", proofs::porep), ("SnapDeals", proofs::snap_deals)];
const NON_INTERACTIVE: &[Check] = &[("non-interactive PoRep", proofs::non_interactive_porep)];

pub struct Setup {
    python: PathBuf,
    parameters: PathBuf,
    /// Four partitions of a WindowPoSt, the last one padded.
    sectors: Vec<Sector>,
}

impl Setup {
    fn pysupraseal(&self) -> Command {
        let mut command = Command::new(&self.python);
        command.args(["-m", "pysupraseal"]);
        command
    }

    fn make_parameters(&self, kind: &str) -> Result<()> {
        let mut command = self.pysupraseal();
        command.args(["filecoin", "samples"]).arg(&self.parameters);
        let output = command
            .args(["--kind", kind, "--device", device()])
            .output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "no parameters for {kind}: {said}");
        Ok(())
    }
}

fn device() -> &'static str {
    match env::var("PYSUPRASEAL_BACKEND").as_deref() {
        Ok("cpu") => "cpu",
        _ => "cuda:0",
    }
}

/// Each check begins without a fallback, so that a proof can only be the daemon's.
fn reset_settings() {
    env::remove_var("PYSUPRASEAL_DAEMON");
    env::set_var("PYSUPRASEAL_FALLBACK", "0");
    for kind in ["POREP", "SNAP_DEALS", "WINDOW_POST", "WINNING_POST"] {
        env::set_var(format!("PYSUPRASEAL_{kind}_TIMEOUT"), "1800");
    }
}

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let (python, kinds, checks): (_, &[_], _) = match &arguments[..] {
        [python, set] if set == "posts" => (python, &["winning-post", "window-post"], POSTS),
        [python, set] if set == "sealing" => (python, &["porep", "snap-deals"], SEALING),
        [python, set] if set == "non-interactive" => (python, &["porep"], NON_INTERACTIVE),
        _ => {
            bail!("give a Python that has pysupraseal, and then posts, sealing or non-interactive")
        }
    };

    // Always a fresh folder: these parameters must never replace a provider's real ones.
    let parameters = tempfile::tempdir()?;
    env::set_var("FIL_PROOFS_PARAMETER_CACHE", parameters.path());
    env::set_var("FIL_PROOFS_PARENT_CACHE", parameters.path().join("parents"));
    env::set_var("FIL_PROOFS_VERIFY_PRODUCTION_PARAMS", "false");
    logged::install();

    let setup = Setup {
        python: python.into(),
        parameters: parameters.path().into(),
        sectors: (0..7).map(Sector::seal).collect::<Result<_>>()?,
    };
    for kind in kinds {
        setup.make_parameters(kind)?;
    }
    for (name, check) in checks {
        let started = Instant::now();
        reset_settings();
        logged::take();
        check(&setup).with_context(|| format!("the check of {name} failed"))?;
        println!("{name}: passed in {:.1} s", started.elapsed().as_secs_f64());
    }
    Ok(())
}
