//! The proof that a sealed sector was updated with new data.

use anyhow::Result;
use filecoin_proofs::{
    generate_empty_sector_update_proof, verify_empty_sector_update_proof, SECTOR_SIZE_2_KIB,
};
use pysupraseal_filecoin::sectors::{porep_config, Sealed, Staged, Tree};
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::parameter_cache::{parameter_cache_params_path, CacheableParameters};
use storage_proofs_update::{EmptySectorUpdateCircuit, EmptySectorUpdateCompound, PublicParams};

use crate::steps::{generate_parameters, timed, verify_only_for};

type Compound = EmptySectorUpdateCompound<Tree>;

pub fn check_snap_deals() -> Result<()> {
    let config = porep_config();
    let layout = PublicParams::from_sector_size(SECTOR_SIZE_2_KIB);
    let name =
        <Compound as CacheableParameters<EmptySectorUpdateCircuit<Tree>, _>>::cache_identifier(
            &layout,
        );
    generate_parameters(
        || Compound::blank_circuit(&layout),
        &parameter_cache_params_path(&name),
    )?;

    let sealed = timed("seal", || Sealed::random(1))?;
    let (old, new) = (&sealed.files, Staged::random()?);
    let encoded = timed("encode_into", || sealed.encode_into(&new))?;

    let comm_r_old = sealed.commitments.comm_r;
    let proof = timed("generate_empty_sector_update_proof", || {
        generate_empty_sector_update_proof::<Tree>(
            &config,
            comm_r_old,
            encoded.comm_r_new,
            encoded.comm_d_new,
            &old.replica,
            &old.cache,
            &new.replica,
            &new.cache,
        )
    })?;
    verify_only_for(
        "verify_empty_sector_update_proof",
        encoded.comm_d_new,
        |comm_d_new| {
            let comm_r_new = encoded.comm_r_new;
            verify_empty_sector_update_proof::<Tree>(
                &config, &proof.0, comm_r_old, comm_r_new, comm_d_new,
            )
        },
    )
}
