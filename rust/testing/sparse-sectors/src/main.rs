//! `KIND PROOF_TYPE SEED [SECTORS]` prints a request's byte fields, as hex in JSON.
//!
//! A sector here is a few long runs of equal nodes, so its trees take a moment at any size. The proof
//! types and the payloads' forms are filecoin-proofs-api's, and none is the component's.

mod porep;
mod post;
mod snap_deals;
mod tree;

use anyhow::{bail, Result};
use filecoin_proofs::with_shape;
use filecoin_proofs_api::{RegisteredPoStProof, RegisteredUpdateProof};
use rand::rngs::StdRng;
use rand::SeedableRng;
use serde::de::DeserializeOwned;
use serde::Serialize;

use post::post_fields;
use snap_deals::snap_deals_fields;

fn named<ProofType: DeserializeOwned>(name: &str) -> Result<ProofType> {
    Ok(serde_json::from_value(name.into())?)
}

fn bincode_in_hex(proof: &impl Serialize) -> Result<String> {
    Ok(hex::encode(bincode::serialize(proof)?))
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [kind, proof_type, seed, rest @ ..] = &words[..] else {
        bail!("give KIND PROOF_TYPE SEED [SECTORS]");
    };
    let random = &mut StdRng::seed_from_u64(seed.parse()?);
    let fields = match kind.as_str() {
        "porep" => porep::porep_fields(named(proof_type)?, random),
        "snap-deals" => {
            let config = named::<RegisteredUpdateProof>(proof_type)?.as_v1_config();
            with_shape!(config.sector_size.0, snap_deals_fields, &config, random)
        }
        "window-post" | "winning-post" => {
            let config = named::<RegisteredPoStProof>(proof_type)?.as_v1_config();
            let sectors = rest.first().map_or(Ok(1), |count| count.parse())?;
            with_shape!(config.sector_size.0, post_fields, &config, sectors, random)
        }
        _ => bail!("{kind:?} is not a kind of proof"),
    }?;
    println!("{fields}");
    Ok(())
}
