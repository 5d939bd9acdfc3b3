//! Leaves for a tree whose root must be known before its challenges are.
//!
//! At each height there are only a few kinds of subtree, each a random pair of the kinds below. So
//! the whole tree takes a few hashes for each level, and yet siblings mostly differ.

use blstrs::Scalar;
use ff::Field;
use rand::rngs::StdRng;
use rand::Rng;

use super::tree::{SparseTree, Subtree};
use filecoin_proofs::MerkleTreeTrait;

pub const KINDS: usize = 8;

pub struct Pattern {
    /// From the root down: for each kind, the kinds of its halves.
    halves: Vec<[[usize; 2]; KINDS]>,
}

impl Pattern {
    pub fn random(leaves: usize, random: &mut StdRng) -> Self {
        let level = |_| [(); KINDS].map(|()| [(); 2].map(|()| random.gen_range(0..KINDS)));
        Self {
            halves: (0..leaves.ilog2()).map(level).collect(),
        }
    }

    /// Of a subtree with 2^height leaves.
    pub fn kind(&self, height: u32, index: usize) -> usize {
        let bits = (0..self.halves.len() - height as usize).rev();
        (self.halves.iter().zip(bits)).fold(0, |kind, (halves, bit)| halves[kind][index >> bit & 1])
    }

    pub fn tree<Tree: MerkleTreeTrait>(&self, leaves: [Scalar; KINDS]) -> SparseTree<'_, Tree> {
        SparseTree::new(1 << self.halves.len(), move |height, index| {
            match (height, self.kind(height, index)) {
                (0, kind) => Subtree::Root(leaves[kind].into()),
                (_, kind) => Subtree::Like(kind),
            }
        })
    }
}

/// A leaf for each kind. Real data has zeros, and a witness stores 0 and 1 apart from other values.
pub fn random_data(random: &mut StdRng) -> [Scalar; KINDS] {
    std::array::from_fn(|kind| match kind {
        0 | 1 => Scalar::from(kind as u64),
        _ => Scalar::random(&mut *random),
    })
}
