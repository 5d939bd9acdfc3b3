//! Merkle paths: as Filecoin's crates serialise them, and as a witness needs them.

use serde::{Deserialize, Serialize};

use crate::node::{Node, RawNode};

/// Has the shape of its tree and the position that was challenged. Nothing is hashed yet.
#[derive(Clone, Serialize, Deserialize)]
pub struct Path {
    pub position: u64,
    pub leaf: Node,
    /// From the leaf's level up.
    pub siblings: Vec<Node>,
}

/// What a path must fit.
#[derive(Clone, Copy)]
pub struct Tree {
    pub root: Node,
    /// The logarithm of the number of leaves.
    pub height: u32,
    /// 1 in a binary tree. 3 in a tree of eights, whose last level takes the bits that are left.
    pub bits_per_level: u32,
}

impl Tree {
    pub fn sha256(root: Node, height: u32) -> Self {
        Self {
            root,
            height,
            bits_per_level: 1,
        }
    }

    pub fn poseidon(root: Node, height: u32) -> Self {
        Self {
            bits_per_level: 3,
            ..Self::sha256(root, height)
        }
    }
}

/// storage-proofs-core's MerkleProof, whose fields are private.
#[derive(Deserialize)]
pub struct RawPath {
    data: Parts,
}

#[derive(Deserialize)]
enum Parts {
    Single {
        root: RawNode,
        leaf: RawNode,
        path: Levels,
    },
    Sub {
        base_proof: Levels,
        sub_proof: Levels,
        root: RawNode,
        leaf: RawNode,
    },
    Top {
        base_proof: Levels,
        sub_proof: Levels,
        top_proof: Levels,
        root: RawNode,
        leaf: RawNode,
    },
}

#[derive(Deserialize)]
struct Levels {
    path: Vec<Level>,
}

#[derive(Deserialize)]
struct Level {
    hashes: Vec<RawNode>,
    index: u64,
}

impl RawPath {
    pub fn root(&self) -> Result<Node, String> {
        Node::new(self.parts().0)
    }

    /// The error reads on from the path's name.
    pub fn fitted(&self, tree: Tree, position: u64) -> Result<Path, String> {
        let (_, leaf, parts) = self.parts();
        let levels = || parts.into_iter().flatten();
        let (found, needed) = (levels().count(), tree.height.div_ceil(tree.bits_per_level));
        if found != needed as usize {
            return Err(format!("has {found} levels, not {needed}"));
        }
        let mut siblings = Vec::with_capacity(found * ((1 << tree.bits_per_level) - 1));
        for (level, below) in levels().zip((0..).step_by(tree.bits_per_level as usize)) {
            let last_place = (1 << tree.bits_per_level.min(tree.height - below)) - 1;
            if level.hashes.len() as u64 != last_place {
                let found = level.hashes.len();
                return Err(format!(
                    "has a level with {found} siblings, not {last_place}"
                ));
            }
            if level.index != position >> below & last_place {
                return Err(format!("does not open node {position}"));
            }
            for sibling in &level.hashes {
                siblings.push(Node::new(sibling)?);
            }
        }
        if self.root()? != tree.root {
            return Err("has another tree's root".into());
        }
        Ok(Path {
            position,
            leaf: Node::new(leaf)?,
            siblings,
        })
    }

    /// The root, the leaf and the levels.
    fn parts(&self) -> (&RawNode, &RawNode, [&[Level]; 3]) {
        match &self.data {
            Parts::Single { root, leaf, path } => (root, leaf, [&path.path, &[], &[]]),
            Parts::Sub {
                base_proof,
                sub_proof,
                root,
                leaf,
            } => (root, leaf, [&base_proof.path, &sub_proof.path, &[]]),
            Parts::Top {
                base_proof,
                sub_proof,
                top_proof,
                root,
                leaf,
            } => (
                root,
                leaf,
                [&base_proof.path, &sub_proof.path, &top_proof.path],
            ),
        }
    }
}
