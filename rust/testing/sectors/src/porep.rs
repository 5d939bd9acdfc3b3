//! The proof of replication.

use anyhow::Result;
use filecoin_proofs::parameters::public_params;
use filecoin_proofs::{
    seal_commit_phase1, seal_commit_phase2, verify_seal, DefaultPieceHasher, SealPreCommitOutput,
    Ticket,
};
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_porep::stacked::StackedCompound;

use crate::sector::{porep_config, Sealed, Tree, PROVER, TICKET};
use crate::steps::{generate_parameters, timed, verify_only_for};

const SEED: Ticket = [3; 32];

pub fn check_porep() -> Result<()> {
    let config = porep_config();
    let layout = public_params::<Tree>(&config)?;
    generate_parameters(
        || StackedCompound::<Tree, DefaultPieceHasher>::blank_circuit(&layout),
        &config.get_cache_params_path::<Tree>()?,
    )?;

    let Sealed {
        id,
        files,
        commitments,
    } = timed("seal", || Sealed::random(1))?;
    let SealPreCommitOutput { comm_r, comm_d } = commitments;
    let vanilla = timed("seal_commit_phase1", || {
        let (cache, replica, pieces) = (&files.cache, &files.replica, &files.pieces);
        seal_commit_phase1::<_, Tree>(
            &config,
            cache,
            replica,
            PROVER,
            id,
            TICKET,
            SEED,
            commitments,
            pieces,
        )
    })?;
    let output = timed("seal_commit_phase2", || {
        seal_commit_phase2(&config, vanilla, PROVER, id)
    })?;
    verify_only_for("verify_seal", SEED, |seed| {
        verify_seal::<Tree>(
            &config,
            comm_r,
            comm_d,
            PROVER,
            id,
            TICKET,
            seed,
            &output.proof,
        )
    })
}
