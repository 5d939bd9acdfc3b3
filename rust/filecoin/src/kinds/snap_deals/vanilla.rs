//! A SnapDeals partition's vanilla proof as Filecoin's crates serialise it, fitted to its challenges.

use anyhow::{anyhow, Context, Result};
use blstrs::Scalar;
use serde::Deserialize;
use storage_proofs_update::{Challenges, PublicInputs, PublicParams};

use super::values::{reason, Answer, Partition};
use crate::node::{Node, RawNode};
use crate::path::{RawPath, Tree};

#[derive(Deserialize)]
struct RawProof {
    comm_c: RawNode,
    apex_leaves: Vec<RawNode>,
    answers: Vec<RawAnswer>,
}

#[derive(Deserialize)]
struct RawAnswer {
    old: RawPath,
    data: RawPath,
    new: RawPath,
}

pub fn fit(layout: &PublicParams, inputs: &PublicInputs, bytes: &[u8]) -> Result<Partition> {
    let index = inputs.k;
    let raw = bincode::deserialize(bytes);
    let raw = raw.with_context(|| format!("vanilla proof {index} is malformed or cut short"))?;
    fit_decoded(layout, inputs, &raw).map_err(|cause| anyhow!(reason(index, &cause)))
}

fn fit_decoded(
    layout: &PublicParams,
    inputs: &PublicInputs,
    raw: &RawProof,
) -> Result<Partition, String> {
    for (name, found, needed) in [
        ("answers", raw.answers.len(), layout.challenge_count),
        ("apex leaves", raw.apex_leaves.len(), layout.apex_leaf_count),
    ] {
        if found != needed {
            return Err(format!("it has {found} {name}, not {needed}"));
        }
    }
    let named = |name: &'static str| move |cause| format!("its {name} {cause}");
    let comm_d_new = Scalar::from(inputs.comm_d_new).into();
    let root_old = raw.answers[0]
        .old
        .root()
        .map_err(named("old tree R root"))?;
    let root_new = raw.answers[0]
        .new
        .root()
        .map_err(named("new tree R root"))?;

    let height = layout.challenge_bit_len as u32;
    let [old, new] = [root_old, root_new].map(|root| Tree::poseidon(root, height));
    let data = Tree::sha256(comm_d_new, height);
    let fit_answer = |raw: &RawAnswer, node: u64| {
        Ok(Answer {
            old: raw
                .old
                .fitted(old, node)
                .map_err(named("old tree R path"))?,
            data: raw.data.fitted(data, node).map_err(named("tree D path"))?,
            new: raw
                .new
                .fitted(new, node)
                .map_err(named("new tree R path"))?,
        })
    };
    let challenged = Challenges::new(layout.sector_nodes, inputs.comm_r_new, inputs.k);
    let answers = (raw.answers.iter().zip(challenged).enumerate()).map(|(number, (raw, node))| {
        fit_answer(raw, node.into()).map_err(|cause: String| format!("challenge {number}: {cause}"))
    });
    let apex_leaves: Result<_, _> = raw.apex_leaves.iter().map(Node::new).collect();
    Ok(Partition {
        index: inputs.k,
        sector_nodes: layout.sector_nodes,
        region_bits: inputs.h,
        comm_r_old: Scalar::from(inputs.comm_r_old).into(),
        comm_d_new,
        comm_r_new: Scalar::from(inputs.comm_r_new).into(),
        comm_c: Node::new(&raw.comm_c).map_err(named("comm_c"))?,
        root_old,
        root_new,
        apex_leaves: apex_leaves.map_err(named("apex"))?,
        answers: answers.collect::<Result<_, _>>()?,
    })
}
