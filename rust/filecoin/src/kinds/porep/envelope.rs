//! The file that Curio and lotus-bench keep of commit phase 1: JSON, inside base64, inside JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{anyhow, Context, Result};
use base64::prelude::{Engine, BASE64_STANDARD};
use serde::de::IgnoredAny;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::vanilla::RawAnswer;
use crate::node::RawNode;

/// The sector's number, and the output of commit phase 1.
pub fn open(file: &[u8]) -> Result<(u64, Vec<u8>)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Envelope<'a> {
        sector_num: &'a RawValue,
        #[serde(borrow)]
        phase1_out: Cow<'a, str>,
    }

    let (text, ..) = encoding_rs::UTF_8.decode(file);
    let envelope: Envelope =
        serde_json::from_str(&text).map_err(|_| {
            match serde_json::from_str::<IgnoredAny>(&text) {
                Ok(_) => {
                    anyhow!("a commit-phase-1 file is a JSON object with SectorNum and Phase1Out")
                }
                Err(error) => anyhow!("the commit-phase-1 file is not JSON: {error}"),
            }
        })?;
    let number = envelope.sector_num.get().parse().ok();
    let output = BASE64_STANDARD.decode(envelope.phase1_out.as_bytes()).ok();
    Ok((
        number.context("SectorNum must be an integer from 0 to 2^64 - 1")?,
        output.context("Phase1Out is not base64")?,
    ))
}

/// What filecoin-ffi gives for commit phase 1.
#[derive(Deserialize)]
pub struct CommitPhase1<'a> {
    pub registered_proof: String,
    #[serde(borrow)]
    pub vanilla_proofs: BTreeMap<String, Vec<Answers<'a>>>,
    pub comm_r: RawNode,
    pub comm_d: RawNode,
    pub replica_id: RawNode,
    pub seed: [u8; 32],
    pub ticket: [u8; 32],
}

/// One partition's, still as text, so that each can be read on a core of its own.
#[derive(Deserialize)]
pub struct Answers<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> CommitPhase1<'a> {
    pub fn read(json: &'a [u8]) -> Result<Self> {
        serde_json::from_slice(json).map_err(malformed)
    }
}

impl Answers<'_> {
    pub fn read(&self) -> Result<Vec<RawAnswer>> {
        serde_json::from_str(self.0.get()).map_err(malformed)
    }
}

/// serde quotes a misplaced string whole.
fn malformed(error: serde_json::Error) -> anyhow::Error {
    anyhow!(
        "the commit-phase-1 output is malformed: {:.200}",
        error.to_string()
    )
}
