//! Requests for freshly sealed sectors of 2 KiB, with the payloads that Curio would send.

use anyhow::{ensure, Result};
use filecoin_proofs::{generate_fallback_sector_challenges, SECTOR_SIZE_2_KIB};
use sample_sectors::{Sealed, Tree, PROVER};

use crate::kinds::{CommitPhase1, Fields};
use crate::registry::{Kind, ProofType};

const RANDOMNESS: [u8; 32] = [4; 32];

/// Only a WindowPoSt has more than one sector.
pub fn sample(proof_type: ProofType, sector_count: u64) -> Result<(Fields, Vec<Vec<u8>>)> {
    ensure!(
        proof_type.sector_size() == SECTOR_SIZE_2_KIB,
        "samples are of 2 KiB sectors"
    );
    let mut fields = Fields {
        prover_id: PROVER,
        sector_number: 1,
        randomness: RANDOMNESS,
        ..Fields::default()
    };
    let vanilla = match proof_type.kind {
        Kind::Porep => vec![commit_phase1(proof_type, fields.sector_number)?],
        Kind::SnapDeals => {
            let sealed = Sealed::random(fields.sector_number)?;
            let (encoded, proofs) = sealed.update()?;
            fields.comm_r_old = sealed.commitments.comm_r;
            fields.comm_r_new = encoded.comm_r_new;
            fields.comm_d_new = encoded.comm_d_new;
            proofs
                .iter()
                .map(bincode::serialize)
                .collect::<Result<_, _>>()?
        }
        Kind::WindowPost | Kind::WinningPost => answers(proof_type, sector_count)?,
    };
    Ok((fields, vanilla))
}

fn commit_phase1(proof_type: ProofType, sector_number: u64) -> Result<Vec<u8>> {
    let config = proof_type.porep_config()?;
    let output = Sealed::random_with(&config, sector_number)?.commit_phase1(&config)?;
    Ok(serde_json::to_vec(&CommitPhase1::<Tree> {
        registered_proof: proof_type.seal_name(),
        vanilla_proofs: [(proof_type.shape_name(), output.vanilla_proofs)].into(),
        comm_r: output.comm_r,
        comm_d: output.comm_d,
        replica_id: output.replica_id,
        seed: output.seed,
        ticket: output.ticket,
    })?)
}

fn answers(proof_type: ProofType, sector_count: u64) -> Result<Vec<Vec<u8>>> {
    let config = proof_type.post_config();
    let sectors: Vec<_> = (1..=sector_count)
        .map(Sealed::random)
        .collect::<Result<_>>()?;
    let ids: Vec<_> = sectors.iter().map(|sector| sector.id).collect();
    let challenges =
        generate_fallback_sector_challenges::<Tree>(&config, &RANDOMNESS, &ids, PROVER)?;
    let answer = |sector: &Sealed| {
        Ok(bincode::serialize(
            &sector.answer(&config, &challenges[&sector.id])?,
        )?)
    };
    sectors.iter().map(answer).collect()
}
