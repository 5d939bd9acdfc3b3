//! A packed witness in memory that another process can map, so that it is never copied.

use std::fs::File;
use std::io;
use std::sync::atomic::AtomicU64;

use blstrs::Scalar;
use memmap2::MmapMut;
use rustix::fs::{memfd_create, MemfdFlags};
use rustix::mm::{madvise, Advice};
use rustix::param::page_size;
use serde::Serialize;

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
    mapping: MmapMut,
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
        file.set_len((counts.scalar_bytes() + 2 * bitmap_bytes) as u64)?;
        // SAFETY: nothing else has the file yet.
        let mapping = unsafe { MmapMut::map_mut(&file)? };
        Ok(Self {
            file,
            counts,
            mapping,
        })
    }

    pub fn arrays(&mut self) -> Arrays<'_> {
        let (scalars, words) = self.mapping.split_at_mut(self.counts.scalar_bytes());
        // SAFETY: both types are plain 64-bit words, and the mapping is aligned for them.
        let (scalars, words) = unsafe { (scalars.align_to_mut().1, words.align_to_mut().1) };
        populate(words);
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

/// Takes the pages of a part of the mapping in one call, which is cheaper than a fault for each.
pub fn populate<Item>(items: &mut [Item]) {
    let (start, length) = (items.as_mut_ptr(), size_of_val(items));
    let lead = start.addr() % page_size();
    // SAFETY: this changes no byte. Where the kernel refuses, faults do the same work.
    let _ = unsafe {
        madvise(
            start.byte_sub(lead).cast(),
            lead + length,
            Advice::LinuxPopulateWrite,
        )
    };
}
