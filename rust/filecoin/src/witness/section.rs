//! A run of a circuit's variables that depends on no other run.
//!
//! A section is laid out first, with gaps for its Poseidon hashes. They are computed afterwards,
//! all those of one depth together, so that vector lanes stay full.

use blstrs::Scalar;
use ff::Field;

use super::bitmap::Bitmap;
use super::poseidon::Hash;
use crate::fault::Fault;
use crate::node::Node;

/// Names a scalar of one section, which may not be computed yet.
#[derive(Clone, Copy)]
pub struct Value(u32);

const ZERO: Value = Value(0);
const ONE: Value = Value(1);

struct Hashing {
    /// The hashes that must be computed, one after another, before this one.
    depth: u8,
    hash: Hash,
    first_operand: u32,
    digest: Value,
    offset: u32,
}

pub struct Section {
    pub(super) inputs: Vec<Scalar>,
    /// Has a bit for each variable.
    pub(super) ones: Bitmap,
    /// Ends with the last variable that is neither 0 nor 1.
    pub(super) others: Bitmap,
    pub(super) other_count: usize,
    scalars: Vec<Scalar>,
    depths: Vec<u8>,
    placements: Vec<(u32, Value)>,
    hashings: Vec<Hashing>,
    operands: Vec<Value>,
    claims: Vec<(Value, Value, Fault)>,
}

impl Default for Section {
    fn default() -> Self {
        Self {
            inputs: vec![],
            ones: Bitmap::default(),
            others: Bitmap::default(),
            other_count: 0,
            scalars: vec![Scalar::ZERO, Scalar::ONE],
            depths: vec![0, 0],
            placements: vec![],
            hashings: vec![],
            operands: vec![],
            claims: vec![],
        }
    }
}

impl Section {
    /// Makes no variable.
    pub fn name(&mut self, scalar: impl Into<Scalar>) -> Value {
        match scalar.into() {
            zero if zero == Scalar::ZERO => ZERO,
            one if one == Scalar::ONE => ONE,
            other => self.add_scalar(other, 0),
        }
    }

    pub fn push_value(&mut self, value: Value) -> Value {
        if value.0 <= ONE.0 {
            self.push_bits(value.0.into(), 1);
        } else {
            let offset = self.reserve_others(1);
            self.placements.push((offset, value));
        }
        value
    }

    pub fn push(&mut self, scalar: impl Into<Scalar>) -> Value {
        let value = self.name(scalar);
        self.push_value(value)
    }

    pub fn push_all(&mut self, nodes: &[Node]) -> Vec<Value> {
        nodes.iter().map(|&node| self.push(node)).collect()
    }

    pub fn push_input(&mut self, scalar: impl Into<Scalar>) {
        self.inputs.push(scalar.into());
    }

    /// An aux variable, and an input that equals it.
    pub fn push_public(&mut self, scalar: impl Into<Scalar> + Copy) -> Value {
        self.push_input(scalar);
        self.push(scalar)
    }

    /// The word's bits from `count` up must be clear.
    #[inline(always)]
    pub fn push_bits(&mut self, word: u64, count: u32) {
        self.ones.push(word, count);
    }

    /// The 255 bits of a node, lowest first.
    pub fn push_bits_of(&mut self, node: Node) {
        for (limb, count) in node.limbs().into_iter().zip([64, 64, 64, 63]) {
            self.push_bits(limb, count);
        }
    }

    /// The hash's variables are filed as others. One that is 0 or 1 by chance is right there too.
    pub fn push_hash(&mut self, hash: Hash, operands: &[Value]) -> Value {
        assert_eq!(operands.len(), hash.arity());
        let depths = operands.iter().map(|each| self.depths[each.0 as usize]);
        let depth = depths.fold(0, u8::max);
        let hashing = Hashing {
            depth,
            hash,
            first_operand: self.operands.len() as u32,
            digest: self.add_scalar(Scalar::ZERO, depth + 1),
            offset: self.reserve_others(hash.variable_count()),
        };
        let digest = hashing.digest;
        self.operands.extend(operands);
        self.hashings.push(hashing);
        digest
    }

    /// `evaluate` reports the fault unless the value turns out to be the stated one.
    pub fn claim(&mut self, value: Value, stated: impl Into<Scalar>, fault: Fault) {
        let stated = self.name(stated);
        self.claims.push((value, stated, fault));
    }

    /// As `claim`, for nodes that are known already.
    pub fn claim_node(&mut self, found: Node, stated: Node, fault: Fault) {
        if found != stated {
            self.report(fault);
        }
    }

    pub fn report(&mut self, fault: Fault) {
        self.claims.push((ZERO, ONE, fault));
    }

    /// Computes the hashes, and writes the `other_count` values if they are wanted.
    pub fn evaluate(mut self, mut others: Option<&mut [Scalar]>) -> Vec<Fault> {
        let mut hashings = std::mem::take(&mut self.hashings);
        hashings.sort_by_key(|each| (each.depth, each.hash));
        let (mut operands, mut room) = (vec![], vec![]);
        for alike in hashings.chunk_by(|a, b| (a.depth, a.hash) == (b.depth, b.hash)) {
            let hash = alike[0].hash;
            operands.clear();
            for each in alike {
                let named = &self.operands[each.first_operand as usize..][..hash.arity()];
                operands.extend(named.iter().map(|&value| self.scalar(value)));
            }
            hash.trace_each(&operands, &mut room, &mut |index, trace| {
                let Hashing { digest, offset, .. } = alike[index];
                self.scalars[digest.0 as usize] = trace[trace.len() - 1];
                if let Some(others) = &mut others {
                    others[offset as usize..][..trace.len()].copy_from_slice(trace);
                }
            });
        }
        if let Some(others) = others {
            for &(offset, value) in &self.placements {
                others[offset as usize] = self.scalar(value);
            }
        }
        let mut claims = std::mem::take(&mut self.claims);
        claims.retain(|&(value, stated, _)| self.scalar(value) != self.scalar(stated));
        claims.into_iter().map(|(.., fault)| fault).collect()
    }

    fn scalar(&self, value: Value) -> Scalar {
        self.scalars[value.0 as usize]
    }

    fn add_scalar(&mut self, scalar: Scalar, depth: u8) -> Value {
        self.scalars.push(scalar);
        self.depths.push(depth);
        Value(self.scalars.len() as u32 - 1)
    }

    /// Gives their offset among the others.
    fn reserve_others(&mut self, count: usize) -> u32 {
        let bits_since = self.ones.length() - self.others.length();
        self.others.fill(false, bits_since);
        self.others.fill(true, count);
        self.ones.fill(false, count);
        self.other_count += count;
        (self.other_count - count) as u32
    }
}
