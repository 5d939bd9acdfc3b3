//! A PoSt's vanilla proofs as Filecoin's crates serialise them, fitted to their challenges.

use anyhow::{bail, Context, Result};
use blstrs::Scalar;
use rayon::prelude::*;
use serde::Deserialize;

use super::values::{fault, Sector};
use crate::fault::Fault;
use crate::node::{Node, RawNode};
use crate::path::{RawPath, Tree};

#[derive(Deserialize)]
struct RawProof {
    _number: u64,
    comm_r: RawNode,
    sectors: Vec<RawSector>,
}

#[derive(Deserialize)]
struct RawSector {
    paths: Vec<RawPath>,
    comm_c: RawNode,
    comm_r_last: RawNode,
}

/// One sector's vanilla proof. One that is malformed still begins with the sector's number.
pub struct Sent {
    index: usize,
    pub number: u64,
    proof: Option<RawProof>,
}

fn malformed(index: usize) -> String {
    format!("vanilla proof {index} is malformed or cut short")
}

pub fn read(vanilla: &[Vec<u8>]) -> Result<Vec<Sent>> {
    let sent = vanilla.par_iter().enumerate().map(|(index, bytes)| {
        Ok(Sent {
            index,
            number: bincode::deserialize(bytes)
                .ok()
                .with_context(|| malformed(index))?,
            proof: bincode::deserialize(bytes).ok(),
        })
    });
    let sent: Vec<Sent> = sent.collect::<Result<_>>()?;
    let numbers = sent
        .iter()
        .filter(|each| each.proof.is_some())
        .map(|each| each.number);
    if let Some((before, after)) = numbers.clone().zip(numbers.skip(1)).find(|(a, b)| a >= b) {
        bail!(
            "the vanilla proofs must be in ascending order of sector, each sector once: sector {after} follows sector {before}"
        );
    }
    Ok(sent)
}

impl Sent {
    pub fn comm_r(&self) -> Option<Scalar> {
        Some(Node::new(&self.proof.as_ref()?.comm_r).ok()?.into())
    }

    /// The sector has 2^height nodes.
    pub fn fit(&self, height: u32, challenged: &[u64]) -> Result<Sector, Fault> {
        let refusal = |cause: String| fault(self.index, self.number, &cause);
        let node =
            |name, raw| Node::new(raw).map_err(|cause| refusal(format!("its {name} {cause}")));
        let Some(proof) = &self.proof else {
            return Err(Fault {
                sector: Some(self.number),
                reason: malformed(self.index),
            });
        };
        let [raw] = &proof.sectors[..] else {
            return Err(refusal("it is not of one sector".into()));
        };
        let (found, needed) = (raw.paths.len(), challenged.len());
        if found != needed {
            return Err(refusal(format!(
                "it answers {found} challenges, not {needed}"
            )));
        }
        let comm_r_last = node("comm_r_last", &raw.comm_r_last)?;
        if raw.paths[0].root() != Ok(comm_r_last) {
            return Err(refusal(
                "its comm_r_last is not the root of its paths".into(),
            ));
        }
        let paths = (raw.paths.iter().zip(challenged).enumerate()).map(|(number, (path, &at))| {
            let path = path.fitted(Tree::poseidon(comm_r_last, height), at);
            path.map_err(|cause| refusal(format!("its path {number} {cause}")))
        });
        Ok(Sector {
            index: self.index,
            number: self.number,
            comm_r: node("comm_r", &proof.comm_r)?,
            comm_c: node("comm_c", &raw.comm_c)?,
            comm_r_last,
            paths: paths.collect::<Result<_, _>>()?,
        })
    }
}
