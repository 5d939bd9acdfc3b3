//! A constraint system that keeps a circuit's values in packed form, and no constraint.
//!
//! Gadgets build linear combinations whether or not anybody wants them. They carry their values
//! apart from their variables, though, and never look at a variable's number. So every variable
//! is given the same number here, and each combination stays one term long.

use std::cell::RefCell;

use bellperson::{Circuit, ConstraintSystem, SynthesisError, Variable};
use blstrs::Scalar;
use ff::Field;

use pysupraseal_filecoin::scalars::limbs;

#[derive(Default)]
struct Bitmap {
    full: Vec<u64>,
    last: u64,
}

impl Bitmap {
    /// Adds the lowest `count` bits of a word whose other bits are clear, after `filled` of `last`.
    fn add(&mut self, filled: usize, word: u64, count: usize) {
        self.last |= word << filled;
        if filled + count >= 64 {
            self.full.push(self.last);
            self.last = word.checked_shr(64 - filled as u32).unwrap_or(0);
        }
    }

    fn append(&mut self, length: usize, other: &Self, other_length: usize) {
        for &word in &other.full {
            self.add(length % 64, word, 64);
        }
        self.add(length % 64, other.last, other_length % 64);
    }

    fn into_words(mut self, length: usize) -> Vec<u64> {
        self.full.push(self.last);
        self.full.truncate(length.div_ceil(64));
        self.full
    }
}

/// Aux value i is 1 if its bit of `ones` is set, the next of `other_values` if its bit of `others`
/// is, and else 0.
pub struct Packed {
    pub inputs: Vec<Scalar>,
    pub ones: Vec<u64>,
    pub others: Vec<u64>,
    /// In pieces, since joining a WindowPoSt's would copy gigabytes.
    pub other_values: Vec<Vec<Scalar>>,
}

pub fn pack(circuit: impl Circuit<Scalar>) -> Result<Packed, SynthesisError> {
    let mut packer = Packer::default();
    packer.inputs.push(Scalar::ONE);
    circuit.synthesize(&mut packer)?;
    packer.earlier_values.push(packer.values.take());
    Ok(Packed {
        inputs: packer.inputs,
        ones: packer.ones.into_words(packer.aux_count),
        others: packer.others.into_words(packer.aux_count),
        other_values: packer.earlier_values,
    })
}

#[derive(Default)]
struct Packer {
    inputs: Vec<Scalar>,
    aux_count: usize,
    ones: Bitmap,
    others: Bitmap,
    earlier_values: Vec<Vec<Scalar>>,
    /// In a cell, so that `extend` can take them from a shared reference.
    values: RefCell<Vec<Scalar>>,
}

impl Packer {
    #[inline(always)]
    fn push(&mut self, value: Scalar) {
        // Bits are random, so telling 0 from 1 must not branch.
        let distance = |[a, b, c, d]: [u64; 4]| {
            let [w, x, y, z] = limbs(value);
            (a ^ w) | (b ^ x) | (c ^ y) | (d ^ z)
        };
        let (from_zero, from_one) = (distance([0; 4]), distance(limbs(Scalar::ONE)));
        let place = self.aux_count % 64;
        self.ones.last |= u64::from(from_one == 0) << place;
        if from_zero.min(from_one) != 0 {
            self.push_other(value, place);
        }
        self.aux_count += 1;
        if place == 63 {
            self.close_words();
        }
    }

    #[inline(never)]
    fn push_other(&mut self, value: Scalar, place: usize) {
        self.others.last |= 1 << place;
        self.values.get_mut().push(value);
    }

    #[cold]
    fn close_words(&mut self) {
        for bitmap in [&mut self.ones, &mut self.others] {
            bitmap.full.push(std::mem::take(&mut bitmap.last));
        }
    }
}

impl ConstraintSystem<Scalar> for Packer {
    type Root = Self;

    fn new() -> Self {
        Self::default()
    }

    #[inline(always)]
    fn alloc<Value, Name, Text>(
        &mut self,
        _: Name,
        value: Value,
    ) -> Result<Variable, SynthesisError>
    where
        Value: FnOnce() -> Result<Scalar, SynthesisError>,
    {
        self.push(value()?);
        Ok(Self::one())
    }

    fn alloc_input<Value, Name, Text>(
        &mut self,
        _: Name,
        value: Value,
    ) -> Result<Variable, SynthesisError>
    where
        Value: FnOnce() -> Result<Scalar, SynthesisError>,
    {
        self.inputs.push(value()?);
        Ok(Self::one())
    }

    #[inline(always)]
    fn enforce<Name, Text, A, B, C>(&mut self, _: Name, _: A, _: B, _: C) {}

    fn push_namespace<Text, Name>(&mut self, _: Name) {}

    fn pop_namespace(&mut self) {}

    fn get_root(&mut self) -> &mut Self {
        self
    }

    /// The PoSt circuit then spreads its sectors over every core.
    fn is_extensible() -> bool {
        true
    }

    fn extend(&mut self, part: &Self) {
        assert!(
            part.earlier_values.is_empty(),
            "a part has parts of its own"
        );
        self.inputs.extend(&part.inputs[1..]); // each part begins with its own constant one
        self.ones.append(self.aux_count, &part.ones, part.aux_count);
        self.others
            .append(self.aux_count, &part.others, part.aux_count);
        self.aux_count += part.aux_count;
        self.earlier_values
            .extend([self.values.take(), part.values.take()]);
    }
}
