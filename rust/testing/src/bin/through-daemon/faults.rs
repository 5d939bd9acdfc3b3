//! Bad sectors give the errors that the published crate gives.

use std::{env, fs};

use anyhow::{ensure, Result};
use filecoin_proofs_api as published;
use pysupraseal_filecoin::sectors::PROVER;
use pysupraseal_proofs_api::{post, RegisteredPoStProof, StorageProofsError};

use crate::daemon::Daemon;
use crate::logged::{require_error, require_warning};
use crate::sector::{replicas, vanilla_proofs, Sector, RANDOMNESS, WINDOW, WINNING};
use crate::Setup;

pub fn faulty_sectors(setup: &Setup) -> Result<()> {
    let _daemon = Daemon::start(setup)?;
    let mut sectors: Vec<_> = (10..15).map(Sector::seal).collect::<Result<_>>()?;
    fs::write(&sectors[0].files.replica, [1; 2048])?;
    sectors[2].roots.comm_r = sectors[1].roots.comm_r;
    fs::write(&sectors[4].files.replica, [0; 100])?;
    require_faulty(WINDOW, &sectors, Some(&[10, 12, 14]))?;
    require_faulty(WINNING, &sectors[..1], Some(&[10]))?;
    require_faulty(WINNING, &sectors[2..3], Some(&[12]))?;

    let tree = sectors[1].files.cache.join("sc-02-data-tree-r-last.dat");
    fs::write(&tree, [0; 5])?;
    require_faulty(WINDOW, &sectors[..2], None)?;
    // The first try to open a lost tree fails, but leaves one of zeros. We are first, and try
    // twice, so we list the sector one call sooner than the published crate alone would.
    fs::remove_file(&tree)?;
    require_faulty(WINDOW, &sectors[..2], Some(&[10, 11]))?;
    fs::remove_file(&sectors[3].files.replica)?;
    require_faulty(WINDOW, &sectors[2..], None)?;
    require_faulty(WINDOW, &[], None)
}

/// Both crates must fail, and list these sectors. `None` is an error that lists none.
fn require_faulty(
    proof_type: RegisteredPoStProof,
    sectors: &[Sector],
    expected: Option<&[u64]>,
) -> Result<()> {
    let view = |Sector { id, files, roots }: &Sector| {
        let (cache, replica) = (files.cache.clone(), files.replica.clone());
        let info = published::PrivateReplicaInfo::new(proof_type, roots.comm_r, cache, replica);
        (*id, info)
    };
    let (ours, theirs) = (
        replicas(proof_type, sectors),
        sectors.iter().map(view).collect(),
    );
    let results = match proof_type {
        WINNING => [
            post::generate_winning_post(&RANDOMNESS, &ours, PROVER),
            published::post::generate_winning_post(&RANDOMNESS, &theirs, PROVER),
        ],
        _ => [
            post::generate_window_post(&RANDOMNESS, &ours, PROVER),
            published::post::generate_window_post(&RANDOMNESS, &theirs, PROVER),
        ],
    };
    for (whose, result) in ["our", "the published"].into_iter().zip(results) {
        let error = result.expect_err("bad sectors cannot be proved");
        let listed: Option<Vec<u64>> = match error.downcast_ref() {
            Some(StorageProofsError::FaultySectors(ids)) => {
                Some(ids.iter().map(|&id| id.into()).collect())
            }
            _ => None,
        };
        ensure!(
            listed.as_deref() == expected,
            "{whose} crate should list {expected:?}, but says: {error:#}"
        );
    }
    Ok(())
}

pub fn bad_vanilla_proofs(setup: &Setup) -> Result<()> {
    let _daemon = Daemon::start(setup)?;
    let vanilla = vanilla_proofs(WINDOW, &setup.sectors[..2])?;
    let prove = || post::generate_window_post_with_vanilla(WINDOW, &[5; 32], PROVER, &vanilla);
    require_error(prove(), "sectors 0, 1 are bad")?;

    env::remove_var("PYSUPRASEAL_FALLBACK");
    let expected =
        published::post::generate_window_post_with_vanilla(WINDOW, &[5; 32], PROVER, &vanilla);
    require_error(prove(), &expected.expect_err("they are bad").to_string())?;
    require_warning("sectors 0, 1 are bad")
}
