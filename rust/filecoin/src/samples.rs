//! Requests for sectors of random data, with the payloads that Curio would send.

use anyhow::{ensure, Result};
use filecoin_proofs::{
    generate_fallback_sector_challenges, SealCommitPhase1Output, SECTOR_SIZE_2_KIB,
};
use rand::rngs::StdRng;
use rand::SeedableRng;
use serde::Serialize;

use crate::challenges::Draw;
use crate::kinds::Fields;
use crate::registry::{Kind, ProofType};
use crate::sectors::{by_shape, sparse, Sealed, Shape, Tree, PROVER};

const RANDOMNESS: [u8; 32] = [4; 32];
const SECTOR_NUMBER: u64 = 1;

type Sample = (Fields, Vec<Vec<u8>>);

/// Of sectors that Filecoin's crates really seal. Only a WindowPoSt has more than one.
pub fn sealed(proof_type: ProofType, sector_count: u64) -> Result<Sample> {
    ensure!(
        proof_type.sector_size() == SECTOR_SIZE_2_KIB,
        "samples are of 2 KiB sectors"
    );
    let mut fields = common_fields();
    let vanilla = match proof_type.kind {
        Kind::Porep => {
            let config = proof_type.porep_config()?;
            let sector = Sealed::random_with(&config, SECTOR_NUMBER)?;
            vec![as_json(proof_type, sector.commit_phase1(&config)?)?]
        }
        Kind::SnapDeals => {
            let sealed = Sealed::random(SECTOR_NUMBER)?;
            let (encoded, proofs) = sealed.update()?;
            fields.comm_r_old = sealed.commitments.comm_r;
            fields.comm_r_new = encoded.comm_r_new;
            fields.comm_d_new = encoded.comm_d_new;
            as_bincode(&proofs)?
        }
        Kind::WindowPost | Kind::WinningPost => answers(proof_type, sector_count)?,
    };
    Ok((fields, vanilla))
}

/// Of sparse sectors, which can have any size.
pub fn sparse(proof_type: ProofType, sector_count: u64, draw: Draw) -> Result<Sample> {
    by_shape!(
        proof_type.sector_size(),
        sparse_shaped,
        proof_type,
        sector_count,
        draw
    )
}

fn sparse_shaped<Tree: Shape>(
    proof_type: ProofType,
    sector_count: u64,
    draw: Draw,
) -> Result<Sample> {
    let (mut fields, random) = (common_fields(), &mut StdRng::from_entropy());
    let vanilla = match proof_type.kind {
        Kind::Porep => {
            let config = proof_type.porep_config()?;
            let output = sparse::commit_phase1::<Tree>(&config, SECTOR_NUMBER, draw, random)?;
            vec![as_json(proof_type, output)?]
        }
        Kind::SnapDeals => {
            let update = sparse::update::<Tree>(&proof_type.porep_config()?, random);
            fields.comm_r_old = update.comm_r_old;
            fields.comm_r_new = update.comm_r_new;
            fields.comm_d_new = update.comm_d_new;
            as_bincode(&update.proofs)?
        }
        Kind::WindowPost | Kind::WinningPost => {
            let ids: Vec<_> = (1..=sector_count).map(Into::into).collect();
            as_bincode(&sparse::answers::<Tree>(
                &proof_type.post_config(),
                &RANDOMNESS,
                &ids,
                random,
            )?)?
        }
    };
    Ok((fields, vanilla))
}

fn common_fields() -> Fields {
    Fields {
        prover_id: PROVER,
        sector_number: Some(SECTOR_NUMBER),
        randomness: RANDOMNESS,
        ..Fields::default()
    }
}

fn as_bincode(proofs: &[impl Serialize]) -> Result<Vec<Vec<u8>>> {
    Ok(proofs
        .iter()
        .map(bincode::serialize)
        .collect::<Result<_, _>>()?)
}

/// As filecoin-ffi gives it.
fn as_json<Tree: Shape>(
    proof_type: ProofType,
    output: SealCommitPhase1Output<Tree>,
) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Named<Proofs> {
        registered_proof: String,
        vanilla_proofs: std::collections::BTreeMap<String, Proofs>,
        comm_r: [u8; 32],
        comm_d: [u8; 32],
        replica_id: [u8; 32],
        seed: [u8; 32],
        ticket: [u8; 32],
    }
    Ok(serde_json::to_vec(&Named {
        registered_proof: proof_type.seal_name(),
        vanilla_proofs: [(proof_type.shape_name(), output.vanilla_proofs)].into(),
        comm_r: output.comm_r,
        comm_d: output.comm_d,
        replica_id: output.replica_id.into(),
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
