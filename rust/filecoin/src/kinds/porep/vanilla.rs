//! A PoRep's vanilla proofs as Filecoin's crates serialise them, fitted to their challenges.

use anyhow::{anyhow, ensure, Result};
use filecoin_proofs::DRG_DEGREE;
use serde::Deserialize;
use storage_proofs_porep::stacked::TOTAL_PARENTS;

use super::output::CommitPhase1;
use super::values::{reason, sources, Answer, Column, Partition};
use crate::node::{Node, RawNode};
use crate::path::{RawPath, Tree};

pub struct Challenge {
    pub node: u64,
    /// The base graph's, and then the expander's.
    pub parents: Vec<u32>,
}

#[derive(Deserialize)]
pub struct RawAnswer {
    comm_d_proofs: RawPath,
    comm_r_last_proof: RawPath,
    replica_column_proofs: RawColumns,
    labeling_proofs: Vec<RawLabeling>,
    encoding_proof: RawLabeling,
}

#[derive(Deserialize)]
struct RawColumns {
    c_x: RawColumn,
    drg_parents: Vec<RawColumn>,
    exp_parents: Vec<RawColumn>,
}

#[derive(Deserialize)]
struct RawColumn {
    column: RawLabels,
    inclusion_proof: RawPath,
}

#[derive(Deserialize)]
struct RawLabels {
    /// The path has the position too, but bincode cannot pass over a field.
    #[serde(rename = "index", default)]
    _index: u32,
    rows: Vec<RawNode>,
}

/// It repeats what the columns say, and the circuit takes the columns.
#[derive(Deserialize)]
struct RawLabeling {
    parents: Vec<RawNode>,
    layer_index: u32,
    node: u64,
}

struct Sector {
    data: Tree,
    replica: Tree,
    columns: Tree,
    layers: usize,
}

/// The sector has 2^height nodes.
pub fn fit(
    index: usize,
    output: &CommitPhase1,
    indices: &[u32],
    challenges: &[Challenge],
    (height, layers): (u32, usize),
) -> Result<Partition> {
    let refusal = |cause: String| anyhow!(reason(index, &cause));
    let (found, needed) = (indices.len(), challenges.len());
    ensure!(
        found > 0,
        "a partition has no vanilla proofs: partition {index}"
    );
    if found != needed {
        return Err(refusal(format!(
            "it answers {found} challenges, not {needed}"
        )));
    }
    let answers = output.answers(index, indices)?;
    let node = |name: &str, found: Result<Node, String>| {
        found.map_err(|cause| refusal(format!("{name} {cause}")))
    };
    let column_path = &answers[0].replica_column_proofs.c_x.inclusion_proof;
    let comm_d = node("comm_d", Node::new(&output.comm_d))?;
    let comm_c = node("the root of tree C", column_path.root())?;
    let comm_r_last = node("the root of tree R", answers[0].comm_r_last_proof.root())?;
    let sector = Sector {
        data: Tree::sha256(comm_d, height),
        replica: Tree::poseidon(comm_r_last, height),
        columns: Tree::poseidon(comm_c, height),
        layers,
    };
    let answers = (answers.iter().zip(challenges).enumerate()).map(|(number, (raw, challenge))| {
        let answer = sector.fit_answer(raw, challenge);
        answer.map_err(|cause| refusal(format!("challenge {number}: {cause}")))
    });
    Ok(Partition {
        index,
        replica_id: node("replica_id", Node::new(&output.replica_id))?,
        comm_d,
        comm_r: node("comm_r", Node::new(&output.comm_r))?,
        comm_r_last,
        comm_c,
        answers: answers.collect::<Result<_>>()?,
    })
}

impl Sector {
    fn fit_answer(&self, raw: &RawAnswer, challenge: &Challenge) -> Result<Answer, String> {
        let columns = &raw.replica_column_proofs;
        let counts = (columns.drg_parents.len(), columns.exp_parents.len());
        if counts != (DRG_DEGREE, challenge.parents.len() - DRG_DEGREE) {
            return Err(format!(
                "it has {} base and {} expander parents",
                counts.0, counts.1
            ));
        }
        let parents = columns.drg_parents.iter().chain(&columns.exp_parents);
        let parents =
            (parents.zip(&challenge.parents).enumerate()).map(|(number, (raw, &node))| {
                let column = self.fit_column(raw, node.into());
                column.map_err(|cause| format!("the tree C path of parent {number} {cause}"))
            });
        let named = |tree: char| move |cause| format!("its tree {tree} path {cause}");
        let node = challenge.node;
        let answer = Answer {
            data: raw
                .comm_d_proofs
                .fitted(self.data, node)
                .map_err(named('D'))?,
            parents: parents.collect::<Result<_, _>>()?,
            replica: raw
                .comm_r_last_proof
                .fitted(self.replica, node)
                .map_err(named('R'))?,
            column: self.fit_column(&columns.c_x, node).map_err(named('C'))?,
        };

        let agrees = |labeling: &RawLabeling, layer: usize| {
            let stated = labeling.parents.iter().map(|label| Node::new(label).ok());
            let expected = sources(&answer.parents, layer).cycle().take(TOTAL_PARENTS);
            (labeling.layer_index, labeling.node) == (layer as u32 + 1, node)
                && stated.eq(expected.map(Some))
        };
        for layer in 0..self.layers {
            if !raw
                .labeling_proofs
                .get(layer)
                .is_some_and(|each| agrees(each, layer))
            {
                return Err(format!(
                    "its labeling proof of layer {} and its parents' columns disagree",
                    layer + 1
                ));
            }
        }
        if !agrees(&raw.encoding_proof, self.layers - 1) {
            return Err("its encoding proof and its parents' columns disagree".into());
        }
        Ok(answer)
    }

    fn fit_column(&self, raw: &RawColumn, node: u64) -> Result<Column, String> {
        let (found, needed) = (raw.column.rows.len(), self.layers);
        if found != needed {
            return Err(format!("has a column of {found} labels, not {needed}"));
        }
        Ok(Column {
            labels: raw
                .column
                .rows
                .iter()
                .map(Node::new)
                .collect::<Result<_, _>>()?,
            path: raw.inclusion_proof.fitted(self.columns, node)?,
        })
    }
}
