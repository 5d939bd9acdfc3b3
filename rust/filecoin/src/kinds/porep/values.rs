//! The values of storage-proofs-porep's StackedCircuit.

use blstrs::Scalar;
use filecoin_proofs::DRG_DEGREE;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use storage_proofs_porep::stacked::TOTAL_PARENTS;

use crate::fault::Fault;
use crate::node::Node;
use crate::path::Path;
use crate::witness::{Hash, Layout, Section, Value, Word};

#[derive(Serialize, Deserialize)]
pub struct Partition {
    pub index: usize,
    pub replica_id: Node,
    pub comm_d: Node,
    pub comm_r: Node,
    pub comm_r_last: Node,
    pub comm_c: Node,
    pub answers: Vec<Answer>,
}

/// To the challenge of one node.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub data: Path,
    pub parents: Vec<Column>,
    pub replica: Path,
    pub column: Column,
}

/// A node's label in each layer, and the path of their hash in tree C.
#[derive(Serialize, Deserialize)]
pub struct Column {
    pub labels: Vec<Node>,
    pub path: Path,
}

pub fn reason(partition: usize, cause: &str) -> String {
    format!("the vanilla proofs of partition {partition} do not verify: {cause}")
}

/// What a label is hashed from. The expander's parents lie in the layer before.
pub fn sources(parents: &[Column], layer: usize) -> impl Iterator<Item = Node> + Clone + '_ {
    let (base, expander) = parents.split_at(DRG_DEGREE);
    let expander = if layer == 0 { &[] } else { expander };
    let base = base.iter().map(move |parent| parent.labels[layer]);
    base.chain(expander.iter().map(move |parent| parent.labels[layer - 1]))
}

impl Partition {
    pub fn lay_out(&self) -> Vec<Section> {
        let mut head = Section::default();
        head.push_public(self.replica_id);
        head.push_bits_of(self.replica_id);
        head.push_public(self.comm_d);
        head.push_public(self.comm_r);
        let (comm_r_last, comm_c) = (head.push(self.comm_r_last), head.push(self.comm_c));
        let comm_r = head.push_hash(Hash::Of2, &[comm_c, comm_r_last]);
        head.claim(
            comm_r,
            self.comm_r,
            self.fault("comm_r is not the hash of the roots of trees C and R"),
        );

        let answers = self.answers.par_iter().enumerate();
        let mut sections = vec![head];
        sections.par_extend(answers.map(|(number, answer)| self.lay_out_answer(number, answer)));
        sections
    }

    fn lay_out_answer(&self, number: usize, answer: &Answer) -> Section {
        let fault = |cause: &str| self.fault(&format!("challenge {number}: {cause}"));
        let mut section = Section::default();
        section.push(answer.data.leaf);
        let root = section.push_sha256_path(&answer.data, Layout::ByLevel);
        section.claim_node(
            root,
            self.comm_d,
            fault("its tree D path does not lead to comm_d"),
        );

        for (number, parent) in answer.parents.iter().enumerate() {
            let labels = section.push_all(&parent.labels);
            let fault = |cause: &str| fault(&format!("the tree C path of parent {number} {cause}"));
            self.push_column(&mut section, &labels, &parent.path, fault);
        }

        let node = answer.data.position;
        section.push_bits(node, 64);
        section.push_input(node);
        let (mut labels, mut key) = (vec![], Scalar::default());
        for (layer, &stated) in answer.column.labels.iter().enumerate() {
            let label = self.push_label(&mut section, answer, layer);
            let cause = format!(
                "its label in layer {} is not the hash of its parents'",
                layer + 1
            );
            section.claim_node(label, stated, fault(&cause));
            key = label.into();
            labels.push(section.name(key));
        }

        let encoded = section.push(key + Scalar::from(answer.data.leaf));
        let cause = "its tree R path does not begin with the encoded data";
        section.claim(encoded, answer.replica.leaf, fault(cause));
        let root = section.push_poseidon_path(encoded, &answer.replica, Layout::ByLevel);
        section.claim(
            root,
            self.comm_r_last,
            fault("its tree R path does not lead to its root"),
        );

        let fault = |cause: &str| fault(&format!("its tree C path {cause}"));
        self.push_column(&mut section, &labels, &answer.column.path, fault);
        section
    }

    fn push_column(
        &self,
        section: &mut Section,
        labels: &[Value],
        path: &Path,
        fault: impl Fn(&str) -> Fault,
    ) {
        let hash = section.push_hash(Hash::of_column(labels.len()), labels);
        section.claim(
            hash,
            path.leaf,
            fault("does not begin with its column's hash"),
        );
        // From the stated leaf, the path is hashed in step with the tree R path.
        let leaf = section.name(path.leaf);
        let root = section.push_poseidon_path(leaf, path, Layout::ByLevel);
        section.claim(root, self.comm_c, fault("does not lead to its root"));
    }

    fn push_label(&self, section: &mut Section, answer: &Answer, layer: usize) -> Node {
        let (sources, node) = (sources(&answer.parents, layer), answer.data.position);
        sources
            .clone()
            .for_each(|source| section.push_bits_of(source));
        let mut message = Word::of_node(self.replica_id).to_vec();
        message.push(Word::constant(layer as u32 + 1));
        message.extend([node >> 32, node].map(|half| Word::variable(half as u32)));
        message.resize(16, Word::constant(0));
        message.extend(sources.cycle().take(TOTAL_PARENTS).flat_map(Word::of_node));
        section.push_sha256(&message)
    }

    fn fault(&self, cause: &str) -> Fault {
        Fault {
            sector: None,
            reason: reason(self.index, cause),
        }
    }
}
