//! The values of storage-proofs-update's EmptySectorUpdateCircuit.
//!
//! A partition's challenges lie in one subtree of tree D. The circuit hashes the top of that
//! subtree, its apex, once, and each challenge's path only as far as the apex's leaves.

use blstrs::Scalar;
use ff::PrimeField;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use storage_proofs_update::constants::{h_select, hs, partition_count};

use crate::fault::Fault;
use crate::node::Node;
use crate::path::Path;
use crate::witness::{Hash, Layout, Section};

/// Each has two paths of Poseidon, so this fills the vector lanes.
const ANSWERS_PER_SECTION: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Partition {
    pub index: usize,
    pub sector_nodes: usize,
    /// How many of a node's highest bits choose the factor of its encoding. The crates call it h.
    pub region_bits: usize,
    pub comm_r_old: Node,
    pub comm_d_new: Node,
    pub comm_r_new: Node,
    pub comm_c: Node,
    pub root_old: Node,
    pub root_new: Node,
    pub apex_leaves: Vec<Node>,
    pub answers: Vec<Answer>,
}

/// To the challenge of one node.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub old: Path,
    pub data: Path,
    pub new: Path,
}

pub fn reason(partition: usize, cause: &str) -> String {
    format!("vanilla proof {partition} does not verify for these commitments as partition {partition}: {cause}")
}

impl Partition {
    pub fn lay_out(&self) -> Vec<Section> {
        let mut head = Section::default();
        self.push_commitments(&mut head);
        self.push_apex(&mut head);
        self.push_challenge_digests(&mut head);

        let phi = Hash::Randomness.digest(&[self.comm_d_new.into(), self.comm_r_old.into()]);
        let groups = (0..self.answers.len())
            .into_par_iter()
            .chunks(ANSWERS_PER_SECTION);
        let mut sections = vec![head];
        sections.par_extend(groups.map(|numbers| {
            let mut section = Section::default();
            for number in numbers {
                self.push_answer(&mut section, number, phi);
            }
            section
        }));
        sections
    }

    fn height(&self) -> u32 {
        self.sector_nodes.ilog2()
    }

    /// Of the partition's subtree.
    fn apex_root_height(&self) -> u32 {
        self.height() - partition_count(self.sector_nodes).ilog2()
    }

    fn apex_leaf_height(&self) -> u32 {
        self.apex_root_height() - self.apex_leaves.len().ilog2()
    }

    /// From the apex's root to comm_d.
    fn partition_siblings(&self) -> &[Node] {
        &self.answers[0].data.siblings[self.apex_root_height() as usize..]
    }

    fn push_commitments(&self, section: &mut Section) {
        let index_bits = self.height() - self.apex_root_height();
        let choice = h_select(self.sector_nodes, self.region_bits);
        let index_and_choice = self.index as u64 | choice << index_bits;
        section.push_public(index_and_choice);
        section.push_bits(
            index_and_choice,
            index_bits + hs(self.sector_nodes).len() as u32,
        );
        section.push(self.index as u64);

        let [comm_r_old, comm_d_new, _] = [self.comm_r_old, self.comm_d_new, self.comm_r_new]
            .map(|each| section.push_public(each));
        section.push_hash(Hash::Randomness, &[comm_d_new, comm_r_old]);
        let [comm_c, old, new] =
            [self.comm_c, self.root_old, self.root_new].map(|each| section.push(each));
        section.push_all(&self.apex_leaves);
        section.push_all(self.partition_siblings());
        for (age, root, stated) in [("old", old, self.comm_r_old), ("new", new, self.comm_r_new)] {
            let comm_r = section.push_hash(Hash::Of2, &[comm_c, root]);
            let cause = format!("comm_r_{age} is not the hash of comm_c and the {age} tree R root");
            section.claim(comm_r, stated, self.fault(&cause));
        }
    }

    fn push_apex(&self, section: &mut Section) {
        let mut rows = vec![self.apex_leaves.clone()];
        while let Some(row) = rows.last().filter(|row| row.len() > 1) {
            let parents = row
                .chunks(2)
                .map(|pair| section.push_sha256_parent(pair[0], pair[1]));
            rows.push(parents.collect());
        }
        let root = rows.pop().expect("the leaves are a row")[0];
        let upward = Path {
            position: self.index as u64,
            leaf: root,
            siblings: self.partition_siblings().to_vec(),
        };
        let root = section.push_sha256_path(&upward, Layout::Bare);
        section.claim_node(
            root,
            self.comm_d_new,
            self.fault("its apex does not lead to comm_d_new"),
        );

        // The circuit leaves out the upper part of each path, which must still be right.
        let below = self.apex_leaf_height();
        for (number, Answer { data, .. }) in self.answers.iter().enumerate() {
            let in_apex = rows.iter().zip(below..);
            let in_apex = in_apex
                .map(|(row, height)| &row[((data.position >> height) as usize ^ 1) % row.len()]);
            if !in_apex
                .chain(&upward.siblings)
                .eq(&data.siblings[below as usize..])
            {
                let cause = format!("challenge {number}: its tree D path and the apex disagree");
                section.report(self.fault(&cause));
            }
        }
    }

    /// The challenges are cut from these digests' bits.
    fn push_challenge_digests(&self, section: &mut Section) {
        let per_digest = (Scalar::CAPACITY / self.apex_root_height()) as usize;
        let count = self.answers.len().div_ceil(per_digest);
        let comm_r_new = section.name(self.comm_r_new);
        for number in (self.index * count..).take(count) {
            let number = Scalar::from(number as u64);
            let operands = [comm_r_new, section.push(number)];
            section.push_hash(Hash::Randomness, &operands);
            section.push_bits_of(
                Hash::Randomness
                    .digest(&[self.comm_r_new.into(), number])
                    .into(),
            );
        }
    }

    fn push_answer(&self, section: &mut Section, number: usize, phi: Scalar) {
        let fault = |cause: &str| self.fault(&format!("challenge {number}: {cause}"));
        let Answer { old, data, new } = &self.answers[number];
        let highest = |bits: usize| data.position >> (self.height() - bits as u32);
        // Small sectors list one choice six times, and the first is the one that is made.
        let choice = h_select(self.sector_nodes, self.region_bits);
        for (option, bits) in hs(self.sector_nodes).into_iter().enumerate() {
            section.push(highest(bits));
            section.push(highest(bits) * (choice >> option & 1));
        }
        let region = Scalar::from(highest(self.region_bits));
        let operands = [section.name(phi), section.push(region)];
        section.push_hash(Hash::Randomness, &operands);

        let added = Scalar::from(data.leaf) * Hash::Randomness.digest(&[phi, region]);
        let old_leaf = section.push(old.leaf);
        section.push(data.leaf);
        section.push(added);
        let new_leaf = section.push(Scalar::from(old.leaf) + added);
        section.claim(
            new_leaf,
            new.leaf,
            fault("its new tree R path does not begin with the encoded data"),
        );
        for (age, leaf, path, stated) in [
            ("old", old_leaf, old, self.root_old),
            ("new", new_leaf, new, self.root_new),
        ] {
            section.push_all(&path.siblings);
            let root = section.push_poseidon_path(leaf, path, Layout::Bare);
            section.claim(
                root,
                stated,
                fault(&format!("its {age} tree R path does not lead to its root")),
            );
        }

        let below = self.apex_leaf_height() as usize;
        let at = (data.position >> below) as usize % self.apex_leaves.len();
        section.push_selection(&self.apex_leaves, at);
        let lower = Path {
            siblings: data.siblings[..below].to_vec(),
            ..*data
        };
        section.push_all(&lower.siblings);
        let reached = section.push_sha256_path(&lower, Layout::Bare);
        section.claim_node(
            reached,
            self.apex_leaves[at],
            fault("its tree D path does not lead to the apex"),
        );
    }

    fn fault(&self, cause: &str) -> Fault {
        Fault {
            sector: None,
            reason: reason(self.index, cause),
        }
    }
}
