//! Makes and verifies Filecoin's proofs for 2 KiB sectors, with parameters made on the spot.

mod porep;
mod post;
mod snap_deals;
mod steps;

use std::time::Instant;

use anyhow::{ensure, Context, Result};

type Check = fn() -> Result<()>;

const CHECKS: [(&str, Check); 4] = [
    ("winning-post", post::check_winning_post),
    ("window-post", post::check_window_post),
    ("porep", porep::check_porep),
    ("snap-deals", snap_deals::check_snap_deals),
];

fn main() -> Result<()> {
    let usage = format!(
        "name one or more of {}",
        CHECKS.map(|(name, _)| name).join(", ")
    );
    let chosen = std::env::args()
        .skip(1)
        .map(|word| {
            let check = CHECKS.into_iter().find(|(name, _)| *name == word);
            check.with_context(|| format!("{word:?} is not a kind of proof: {usage}"))
        })
        .collect::<Result<Vec<_>>>()?;
    ensure!(!chosen.is_empty(), usage);

    // Always a fresh folder: these parameters must never replace a provider's real ones.
    let parameters = tempfile::tempdir()?;
    std::env::set_var("FIL_PROOFS_PARAMETER_CACHE", parameters.path());
    std::env::set_var("FIL_PROOFS_PARENT_CACHE", parameters.path().join("parents"));
    std::env::set_var("FIL_PROOFS_VERIFY_PRODUCTION_PARAMS", "false");

    let backend = std::env::var("PYSUPRASEAL_BACKEND").unwrap_or_else(|_| "cuda".into());
    for (name, check) in chosen {
        println!("{name} on the {backend} back end");
        let started = Instant::now();
        check()?;
        println!(
            "{name}: accepted, {:.2} s in all",
            started.elapsed().as_secs_f64()
        );
    }
    Ok(())
}
