//! Times `seal_commit_phase2` of a 2 KiB sector on the published supraseal-c2, with the parameters
//! in `FIL_PROOFS_PARAMETER_CACHE`. The first call also loads them.

// By path: as a dependency, the component would change the features of the blst that is timed.
#[allow(dead_code)]
#[path = "../../filecoin/src/sectors/sealed/mod.rs"]
mod sealed;

use std::time::Instant;

use anyhow::Result;
use filecoin_proofs::seal_commit_phase2;

use sealed::{porep_config, Sealed, PROVER};

const CALLS: usize = 4;

fn main() -> Result<()> {
    let (config, sealed) = (porep_config(), Sealed::random(1)?);
    for call in 1..=CALLS {
        let vanilla = sealed.commit_phase1(&config)?;
        let started = Instant::now();
        // It verifies its own proof.
        seal_commit_phase2(&config, vanilla, PROVER, sealed.id)?;
        println!("call {call}: {:.2} s", started.elapsed().as_secs_f64());
    }
    Ok(())
}
