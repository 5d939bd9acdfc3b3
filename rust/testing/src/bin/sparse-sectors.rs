//! `KIND PROOF_TYPE SEED [SECTORS]` prints a sparse request's byte fields, as hex in JSON.
//!
//! The proof types and the payloads' forms are filecoin-proofs-api's, and none is the component's.

use anyhow::{bail, Result};
use filecoin_hashers::Domain;
use filecoin_proofs::{
    DefaultTreeDomain, PoRepConfig, PoStConfig, VanillaSealProof, SECTOR_SIZE_2_KIB,
    SECTOR_SIZE_32_GIB, SECTOR_SIZE_512_MIB, SECTOR_SIZE_64_GIB, SECTOR_SIZE_8_MIB,
};
use filecoin_proofs_api::seal::{SealCommitPhase1Output, VanillaSealProof as Shaped};
use filecoin_proofs_api::{RegisteredPoStProof, RegisteredSealProof, RegisteredUpdateProof};
use pysupraseal_filecoin::challenges::Draw;
use pysupraseal_filecoin::sectors::{by_shape, sparse, Shape};
use rand::rngs::StdRng;
use rand::SeedableRng;
use serde::de::DeserializeOwned;
use serde::Serialize;
use serde_json::{json, Value};

const SECTOR_NUMBER: u64 = 1;

fn named<ProofType: DeserializeOwned>(name: &str) -> Result<ProofType> {
    Ok(serde_json::from_value(name.into())?)
}

fn bincode_in_hex(proofs: &[impl Serialize]) -> Result<Vec<String>> {
    proofs
        .iter()
        .map(|proof| Ok(hex::encode(bincode::serialize(proof)?)))
        .collect()
}

fn porep_fields(proof_type: RegisteredSealProof, random: &mut StdRng) -> Result<Value> {
    match proof_type.sector_size().0 {
        SECTOR_SIZE_2_KIB => phase1_out(proof_type, Shaped::StackedDrg2KiBV1, random),
        SECTOR_SIZE_8_MIB => phase1_out(proof_type, Shaped::StackedDrg8MiBV1, random),
        SECTOR_SIZE_512_MIB => phase1_out(proof_type, Shaped::StackedDrg512MiBV1, random),
        SECTOR_SIZE_32_GIB => phase1_out(proof_type, Shaped::StackedDrg32GiBV1, random),
        SECTOR_SIZE_64_GIB => phase1_out(proof_type, Shaped::StackedDrg64GiBV1, random),
        size => bail!("no sector has {size} bytes"),
    }
}

fn phase1_out<Tree: Shape>(
    registered_proof: RegisteredSealProof,
    shaped: fn(Vec<Vec<VanillaSealProof<Tree>>>) -> Shaped,
    random: &mut StdRng,
) -> Result<Value> {
    let config = registered_proof.as_v1_config();
    let output = sparse::commit_phase1::<Tree>(&config, SECTOR_NUMBER, Draw::AsTheNetwork, random)?;
    let output = SealCommitPhase1Output {
        registered_proof,
        vanilla_proofs: shaped(output.vanilla_proofs),
        comm_r: output.comm_r,
        comm_d: output.comm_d,
        replica_id: output.replica_id,
        seed: output.seed,
        ticket: output.ticket,
    };
    Ok(json!({ "Phase1Out": hex::encode(serde_json::to_vec(&output)?) }))
}

fn snap_deals_fields<Tree: Shape>(config: &PoRepConfig, random: &mut StdRng) -> Result<Value> {
    let update = sparse::update::<Tree>(config, random);
    Ok(json!({
        "vanilla_proofs": bincode_in_hex(&update.proofs)?,
        "comm_r_old": hex::encode(update.comm_r_old),
        "comm_r_new": hex::encode(update.comm_r_new),
        "comm_d_new": hex::encode(update.comm_d_new),
    }))
}

fn post_fields<Tree: Shape>(
    config: &PoStConfig,
    sectors: u64,
    random: &mut StdRng,
) -> Result<Value> {
    let randomness: [u8; 32] = DefaultTreeDomain::random(random).into();
    let ids: Vec<_> = (1..=sectors).map(|each| (3 * each).into()).collect();
    let proofs = sparse::answers::<Tree>(config, &randomness, &ids, random)?;
    Ok(json!({ "vanilla_proofs": bincode_in_hex(&proofs)?, "randomness": hex::encode(randomness) }))
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [kind, proof_type, seed, rest @ ..] = &words[..] else {
        bail!("give KIND PROOF_TYPE SEED [SECTORS]");
    };
    let random = &mut StdRng::seed_from_u64(seed.parse()?);
    let fields = match kind.as_str() {
        "porep" => porep_fields(named(proof_type)?, random),
        "snap-deals" => {
            let config = named::<RegisteredUpdateProof>(proof_type)?.as_v1_config();
            by_shape!(config.sector_size.0, snap_deals_fields, &config, random)
        }
        "window-post" | "winning-post" => {
            let config = named::<RegisteredPoStProof>(proof_type)?.as_v1_config();
            let sectors = rest.first().map_or(Ok(1), |count| count.parse())?;
            by_shape!(config.sector_size.0, post_fields, &config, sectors, random)
        }
        _ => bail!("{kind:?} is not a kind of proof"),
    }?;
    println!("{fields}");
    Ok(())
}
