//! The daemon makes every kind of proof, and Filecoin's verifiers accept them.

use anyhow::{ensure, Result};
use pysupraseal_filecoin::sectors::{Staged, PROVER, SEED, TICKET};
use pysupraseal_proofs_api::{
    post, seal, update, Commitment, RegisteredPoStProof, RegisteredUpdateProof,
};

use crate::daemon::Daemon;
use crate::logged::require_error;
use crate::sector::{
    prove_winning_post, replicas, vanilla_proofs, verify_post, Sector, NON_INTERACTIVE, RANDOMNESS,
    WINDOW, WINNING,
};
use crate::Setup;

const UPDATE: RegisteredUpdateProof = RegisteredUpdateProof::StackedDrg2KiBV1;

pub fn posts(setup: &Setup) -> Result<()> {
    let (daemon, all) = (Daemon::start(setup)?, &setup.sectors[..]);
    prove_winning_post(all)?;
    let vanilla = vanilla_proofs(WINNING, &all[1..2])?;
    let proofs = post::generate_winning_post_with_vanilla(WINNING, &RANDOMNESS, PROVER, &vanilla)?;
    verify_post(&proofs, &all[1..2])?;
    daemon.require_completed("winning_post", 2)?;

    // Four partitions go as two jobs.
    let proofs = post::generate_window_post(&RANDOMNESS, &replicas(WINDOW, all), PROVER)?;
    verify_post(&proofs, all)?;
    daemon.require_completed("window_post", 2)?;

    let (old, three) = (RegisteredPoStProof::StackedDrgWindow2KiBV1, &all[..3]);
    let vanilla = vanilla_proofs(old, three)?;
    let proofs = post::generate_window_post_with_vanilla(old, &RANDOMNESS, PROVER, &vanilla)?;
    verify_post(&proofs, three)?;

    let vanilla = vanilla_proofs(WINDOW, three)?;
    let prove = |(index, part)| {
        post::generate_single_window_post_with_vanilla(WINDOW, &RANDOMNESS, PROVER, part, index)
    };
    let parts = vanilla.chunks(2).enumerate().map(prove);
    let proof = post::merge_window_post_partition_proofs(WINDOW, parts.collect::<Result<_>>()?)?;
    verify_post(&[(WINDOW, proof)], three)?;
    daemon.require_completed("window_post", 5)?;

    require_error(prove((0, &vanilla)), "384 bytes, not 192")
}

/// The daemon looks for parameters only once it has accepted a payload, so this shows that it
/// understands these two without the minutes that their proofs take on a processor.
pub fn sealing_without_parameters(setup: &Setup) -> Result<()> {
    let (_daemon, sector) = (Daemon::start(setup)?, &setup.sectors[0]);
    let output = sector.commit_phase1()?;
    let prove = |prover, id| seal::seal_commit_phase2(output.clone(), prover, id);
    require_error(prove(PROVER, sector.id), "v28-stacked-proof-of-replication")?;
    require_error(prove(PROVER, 9.into()), "not sealed as sector 9")?;
    require_error(prove([1; 32], sector.id), "the prover id")?;
    require_error(Update::of(sector)?.prove(), "v28-empty-sector-update")?;

    let sector = Sector::seal_as(NON_INTERACTIVE, 0)?;
    let refused = seal::seal_commit_phase2(sector.commit_phase1()?, PROVER, sector.id);
    require_error(refused, "fetch-params 2KiB")
}

pub fn porep(setup: &Setup) -> Result<()> {
    prove_sealing(setup, &setup.sectors[0])
}

pub fn non_interactive_porep(setup: &Setup) -> Result<()> {
    prove_sealing(setup, &Sector::seal_as(NON_INTERACTIVE, 7)?)
}

fn prove_sealing(setup: &Setup, sector: &Sector) -> Result<()> {
    let (daemon, id, roots) = (Daemon::start(setup)?, sector.id, &sector.roots);
    let (form, comm_r, comm_d) = (roots.registered_proof, roots.comm_r, roots.comm_d);
    let proof = seal::seal_commit_phase2(sector.commit_phase1()?, PROVER, id)?.proof;
    let verify =
        |ticket, seed| seal::verify_seal(form, comm_r, comm_d, PROVER, id, ticket, seed, &proof);
    ensure!(verify(TICKET, SEED)?, "the proof was rejected");
    ensure!(!verify([5; 32], SEED)?, "another ticket was accepted");
    ensure!(
        form == NON_INTERACTIVE || !verify(TICKET, [5; 32])?,
        "another seed was accepted"
    );
    daemon.require_completed("porep_c2", 1)
}

pub fn snap_deals(setup: &Setup) -> Result<()> {
    let (daemon, update) = (Daemon::start(setup)?, Update::of(&setup.sectors[1])?);
    let (proof, old) = (update.prove()?, update.sector.roots.comm_r);
    let verify = |comm_d| {
        update::verify_empty_sector_update_proof(UPDATE, &proof, old, update.comm_r, comm_d)
    };
    ensure!(verify(update.comm_d)?, "the proof was rejected");
    ensure!(!verify([5; 32])?, "other data was accepted");
    daemon.require_completed("snap_update", 1)
}

struct Update<'a> {
    sector: &'a Sector,
    files: Staged,
    comm_r: Commitment,
    comm_d: Commitment,
}

impl<'a> Update<'a> {
    fn of(sector: &'a Sector) -> Result<Self> {
        let (old, files) = (&sector.files, Staged::random()?);
        let encoded = update::empty_sector_update_encode_into(
            UPDATE,
            &files.replica,
            &files.cache,
            &old.replica,
            &old.cache,
            &files.data,
            &files.pieces,
        )?;
        Ok(Self {
            sector,
            files,
            comm_r: encoded.comm_r_new,
            comm_d: encoded.comm_d_new,
        })
    }

    /// This form goes through the one that takes vanilla proofs.
    fn prove(&self) -> Result<Vec<u8>> {
        let proof = update::generate_empty_sector_update_proof(
            UPDATE,
            self.sector.roots.comm_r,
            self.comm_r,
            self.comm_d,
            &self.sector.files.replica,
            &self.sector.files.cache,
            &self.files.replica,
            &self.files.cache,
        )?;
        Ok(proof.0)
    }
}
