//! The output of commit phase 1, as Curio's JSON or in the packed form of rust/proofs-api.
//!
//! The packed form is `MAGIC`, a byte of version, and the bincode of `Packed`. It is a fifth of the
//! JSON's size.

use std::collections::BTreeMap;

use anyhow::{anyhow, bail, Result};
use rayon::prelude::*;
use serde::Deserialize;

use super::envelope;
use super::outline::Outline;
use super::vanilla::RawAnswer;
use crate::node::RawNode;

const MAGIC: &[u8] = b"pysupraseal-c1\0";
const VERSION: u8 = 1;

/// The sector's number, the output, and the bincode of each answer.
type Packed<'a> = (u64, CommitPhase1<'a>, Vec<&'a [u8]>);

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
    #[serde(skip)]
    is_packed: bool,
}

/// The sector's number, and the output.
pub fn read(file: &mut Vec<u8>) -> Result<(u64, CommitPhase1<'_>)> {
    if file.starts_with(MAGIC) {
        return unpack(&file[MAGIC.len()..]);
    }
    let number = envelope::open(file)?;
    let outline = Outline::new(file, 2);
    let output = CommitPhase1 {
        answers: outline.objects,
        ..serde_json::from_slice(&outline.text).map_err(|error| malformed("", error))?
    };
    Ok((number, output))
}

fn unpack(bytes: &[u8]) -> Result<(u64, CommitPhase1<'_>)> {
    let body = match bytes {
        [VERSION, body @ ..] => body,
        [version, ..] => bail!(
            "the packed commit-phase-1 output has version {version}, and this pysupraseal reads \
             {VERSION}: update it"
        ),
        [] => bytes,
    };
    let (number, mut output, answers): Packed =
        bincode::deserialize(body).map_err(|error| malformed("", error))?;
    (output.answers, output.is_packed) = (answers, true);
    Ok((number, output))
}

impl CommitPhase1<'_> {
    pub fn answers(&self, partition: usize, indices: &[u32]) -> Result<Vec<RawAnswer>> {
        let read = |(number, &index): (usize, &u32)| {
            let bytes = self
                .answers
                .get(index as usize)
                .copied()
                .unwrap_or_default();
            let place = format!(" in partition {partition}, challenge {number}");
            if self.is_packed {
                bincode::deserialize(bytes).map_err(|error| malformed(&place, error))
            } else {
                serde_json::from_slice(bytes).map_err(|error| malformed(&place, error))
            }
        };
        indices.par_iter().enumerate().map(read).collect()
    }
}

/// serde quotes a misplaced string whole, and its line and column would be those of a piece.
fn malformed(place: &str, error: impl ToString) -> anyhow::Error {
    let cause = error.to_string();
    let cause = cause
        .rsplit_once(" at line ")
        .map_or(&*cause, |(cause, _)| cause);
    anyhow!("the commit-phase-1 output is malformed{place}: {cause:.200}")
}
