//! The variables of a Merkle path: at each level the children are put in order, and then hashed.

use super::poseidon::Hash;
use super::{Section, Value};
use crate::node::Node;
use crate::path::Path;

/// Where a path's own variables are.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Each level begins with its position's bits and its siblings. The position is an input.
    ByLevel,
    /// The position's bits and the siblings are variables already.
    Bare,
}

impl Section {
    /// Gives the root that the leaf leads to.
    pub fn push_poseidon_path(&mut self, leaf: Value, path: &Path, layout: Layout) -> Value {
        let named: Vec<_> = path.siblings.iter().map(|&each| self.name(each)).collect();
        let (mut node, mut position, mut rest) = (leaf, path.position, &named[..]);
        while !rest.is_empty() {
            // Levels have eight children, but for a last one of two in some trees.
            let arity = if rest.len() == 1 { 2 } else { 8 };
            let (siblings, place) = (&rest[..arity - 1], position % arity as u64);
            if layout == Layout::ByLevel {
                self.push_bits(place, arity.ilog2());
                self.push_values(siblings);
            }
            node = match *siblings {
                [sibling] => {
                    let children = in_order(node, sibling, place);
                    self.push_values(&children);
                    self.push_hash(Hash::Of2, &children)
                }
                _ => {
                    let children = self.insert_among_seven(node, siblings, place);
                    self.push_hash(Hash::Of8, &children)
                }
            };
            (position, rest) = (position / arity as u64, &rest[arity - 1..]);
        }
        if layout == Layout::ByLevel {
            self.push_input(path.position);
        }
        node
    }

    /// Gives the root that the leaf leads to.
    pub fn push_sha256_path(&mut self, path: &Path, layout: Layout) -> Node {
        let mut node = path.leaf;
        for (level, &sibling) in path.siblings.iter().enumerate() {
            let place = path.position >> level & 1;
            if layout == Layout::ByLevel {
                self.push_bits(place, 1);
                self.push(sibling);
            }
            let children = in_order(node, sibling, place);
            self.push_all(&children);
            node = self.push_sha256_parent(children[0], children[1]);
        }
        if layout == Layout::ByLevel {
            self.push_input(path.position);
        }
        node
    }

    /// Halves the candidates for each bit of the index, highest first.
    pub fn push_selection(&mut self, mut candidates: &[Node], index: usize) {
        while candidates.len() > 1 {
            let half = candidates.len() / 2;
            candidates = &candidates[index & half..][..half];
            self.push_all(candidates);
        }
    }

    fn push_values(&mut self, values: &[Value]) {
        for &value in values {
            self.push_value(value);
        }
    }

    /// Each child is chosen twice. The first choice supposes that the node goes into the child's
    /// half of the eight, and the second looks at whether it does.
    fn insert_among_seven(&mut self, node: Value, siblings: &[Value], place: u64) -> [Value; 8] {
        let child_if = |place: usize, child: usize| match child.cmp(&place) {
            std::cmp::Ordering::Less => siblings[child],
            std::cmp::Ordering::Equal => node,
            std::cmp::Ordering::Greater => siblings[child - 1],
        };
        let (place, in_half) = (place as usize, place as usize % 4);
        self.push_bits(u64::from(in_half == 0) | u64::from(in_half == 3) << 1, 2);
        std::array::from_fn(|child| {
            if let 1 | 2 = child % 4 {
                // These need a choice before those, which supposes the child's pair too.
                self.push_value(child_if(child & 6 | place & 1, child));
            }
            self.push_value(child_if(child & 4 | in_half, child));
            self.push_value(child_if(place, child))
        })
    }
}

fn in_order<Child>(node: Child, sibling: Child, place: u64) -> [Child; 2] {
    if place == 0 {
        [node, sibling]
    } else {
        [sibling, node]
    }
}
