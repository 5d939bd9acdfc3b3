//! The file that Curio and lotus-bench keep of commit phase 1: JSON, inside base64, inside JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{anyhow, Context, Result};
use base64::engine::general_purpose::PAD;
use base64::engine::simd::Simd;
use base64::Engine;
use rayon::prelude::*;
use serde::de::IgnoredAny;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::outline::Outline;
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
    let output = Simd::standard(PAD)
        .decode(envelope.phase1_out.as_bytes())
        .ok();
    Ok((
        number.context("SectorNum must be an integer from 0 to 2^64 - 1")?,
        output.context("Phase1Out is not base64")?,
    ))
}

/// What filecoin-ffi gives for commit phase 1.
#[derive(Deserialize)]
pub struct CommitPhase1<'a> {
    pub registered_proof: String,
    /// By shape and partition, the indices of `answers`.
    pub vanilla_proofs: BTreeMap<String, Vec<Vec<u32>>>,
    pub comm_r: RawNode,
    pub comm_d: RawNode,
    pub replica_id: RawNode,
    pub seed: [u8; 32],
    pub ticket: [u8; 32],
    #[serde(skip)]
    answers: Vec<&'a [u8]>,
}

impl<'a> CommitPhase1<'a> {
    pub fn read(json: &'a [u8]) -> Result<Self> {
        let outline = Outline::new(json, 2);
        Ok(Self {
            answers: outline.objects,
            ..serde_json::from_slice(&outline.text).map_err(|error| malformed("", &error))?
        })
    }

    pub fn answers(&self, partition: usize, indices: &[u32]) -> Result<Vec<RawAnswer>> {
        let read = |(number, &index): (usize, &u32)| {
            let text = self
                .answers
                .get(index as usize)
                .copied()
                .unwrap_or_default();
            let place = format!(" in partition {partition}, challenge {number}");
            serde_json::from_slice(text).map_err(|error| malformed(&place, &error))
        };
        indices.par_iter().enumerate().map(read).collect()
    }
}

/// serde quotes a misplaced string whole, and its line and column would be those of a piece.
fn malformed(place: &str, error: &serde_json::Error) -> anyhow::Error {
    let cause = error.to_string();
    let cause = cause
        .rsplit_once(" at line ")
        .map_or(&*cause, |(cause, _)| cause);
    anyhow!("the commit-phase-1 output is malformed{place}: {cause:.200}")
}
