//! A packed witness in memory that another process can map, so that it is never copied.

use std::fs::File;
use std::io;
use std::sync::atomic::AtomicU64;

use blstrs::Scalar;
use rustix::fs::{memfd_create, MemfdFlags};
use serde::Serialize;

use super::mapping::Mapping;

#[derive(Clone, Copy, Serialize)]
pub struct Counts {
    pub inputs: usize,
    pub aux: usize,
    pub others: usize,
}

impl Counts {
    fn scalar_bytes(self) -> usize {
        (self.others + self.inputs) * size_of::<Scalar>()
    }
}

/// The arrays follow one another in `file`.
pub struct Witness {
    pub file: File,
    pub counts: Counts,
    mapping: Mapping,
}

/// Aux value i is 1 if its bit of `ones` is set, the next of `other_values` if its bit of `others`
/// is, and else 0.
pub struct Arrays<'a> {
    pub other_values: &'a mut [Scalar],
    pub inputs: &'a mut [Scalar],
    pub ones: &'a [AtomicU64],
    pub others: &'a [AtomicU64],
}

impl Witness {
    /// All is zero.
    pub fn new(counts: Counts) -> io::Result<Self> {
        let bitmap_bytes = counts.aux.div_ceil(64) * size_of::<u64>();
        let file = File::from(memfd_create("witness", MemfdFlags::CLOEXEC)?);
        let mapping = Mapping::new(&file, counts.scalar_bytes() + 2 * bitmap_bytes)?;
        Ok(Self {
            file,
            counts,
            mapping,
        })
    }

    pub fn arrays(&mut self) -> Arrays<'_> {
        let (scalars, words) = self
            .mapping
            .bytes()
            .split_at_mut(self.counts.scalar_bytes());
        // SAFETY: both types are plain 64-bit words, and the mapping is aligned for them.
        let (scalars, words) = unsafe { (scalars.align_to_mut().1, words.align_to_mut().1) };
        let (other_values, inputs) = scalars.split_at_mut(self.counts.others);
        let (ones, others) = words.split_at(words.len() / 2);
        Arrays {
            other_values,
            inputs,
            ones,
            others,
        }
    }
}
