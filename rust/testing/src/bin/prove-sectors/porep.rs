//! The proof of replication.

use anyhow::Result;
use filecoin_proofs::parameters::public_params;
use filecoin_proofs::{seal_commit_phase2, verify_seal, DefaultPieceHasher, SealPreCommitOutput};
use pysupraseal_filecoin::sectors::{porep_config, Sealed, Tree, PROVER, SEED, TICKET};
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_porep::stacked::StackedCompound;

use crate::steps::{generate_parameters, timed, verify_only_for};

pub fn check_porep() -> Result<()> {
    let config = porep_config();
    let layout = public_params::<Tree>(&config)?;
    generate_parameters(
        || StackedCompound::<Tree, DefaultPieceHasher>::blank_circuit(&layout),
        &config.get_cache_params_path::<Tree>()?,
    )?;

    let sealed = timed("seal", || Sealed::random(1))?;
    let (id, SealPreCommitOutput { comm_r, comm_d }) = (sealed.id, sealed.commitments.clone());
    let vanilla = timed("seal_commit_phase1", || sealed.commit_phase1(&config))?;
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
