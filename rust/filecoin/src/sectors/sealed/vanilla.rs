//! The vanilla proofs of a sealed sector.

use anyhow::Result;
use filecoin_proofs::{
    encode_into, generate_partition_proofs, generate_single_vanilla_proof, generate_synth_proofs,
    seal_commit_phase1, EmptySectorUpdateEncoded, FallbackPoStSectorProof, PoRepConfig, PoStConfig,
    PrivateReplicaInfo, SealCommitPhase1Output, SectorUpdateConfig,
};
use storage_proofs_core::api_version::ApiFeature;
use storage_proofs_update::PartitionProof;

use super::{porep_config, Sealed, Staged, Tree, PROVER, SEED, TICKET};

impl Sealed {
    pub fn commit_phase1(&self, config: &PoRepConfig) -> Result<SealCommitPhase1Output<Tree>> {
        let (id, files, roots) = (self.id, &self.files, self.commitments.clone());
        let (cache, replica, pieces) = (&files.cache, &files.replica, &files.pieces);
        if config.feature_enabled(ApiFeature::SyntheticPoRep) {
            let roots = roots.clone();
            generate_synth_proofs::<_, Tree>(
                config, cache, replica, PROVER, id, TICKET, roots, pieces,
            )?;
        }
        seal_commit_phase1(
            config, cache, replica, PROVER, id, TICKET, SEED, roots, pieces,
        )
    }

    pub fn private_view(&self) -> Result<PrivateReplicaInfo<Tree>> {
        let (replica, cache) = (self.files.replica.clone(), self.files.cache.clone());
        PrivateReplicaInfo::new(replica, self.commitments.comm_r, cache)
    }

    pub fn answer(
        &self,
        config: &PoStConfig,
        challenges: &[u64],
    ) -> Result<FallbackPoStSectorProof<Tree>> {
        generate_single_vanilla_proof(config, self.id, &self.private_view()?, challenges)
    }

    pub fn encode_into(&self, new: &Staged) -> Result<EmptySectorUpdateEncoded> {
        encode_into::<Tree>(
            &update_config(),
            &new.replica,
            &new.cache,
            &self.files.replica,
            &self.files.cache,
            &new.data,
            &new.pieces,
        )
    }

    /// Puts other random data in the sector.
    pub fn update(&self) -> Result<(EmptySectorUpdateEncoded, Vec<PartitionProof<Tree>>)> {
        let new = Staged::random()?;
        let encoded = self.encode_into(&new)?;
        let proofs = generate_partition_proofs(
            update_config(),
            self.commitments.comm_r,
            encoded.comm_r_new,
            encoded.comm_d_new,
            &self.files.replica,
            &self.files.cache,
            &new.replica,
            &new.cache,
        )?;
        Ok((encoded, proofs))
    }
}

fn update_config() -> SectorUpdateConfig {
    SectorUpdateConfig::from_porep_config(&porep_config())
}
