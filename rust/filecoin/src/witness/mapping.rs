//! A file in memory, mapped with all its pages present.
//!
//! With pages of 4 KiB, the kernel takes longer over a WindowPoSt's million than Poseidon takes to
//! fill them. Few hosts give shared memory huge pages unasked, but since Linux 6.1 it can be asked.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::ptr::null_mut;

use rayon::prelude::*;
use rustix::mm::{mmap, mmap_anonymous, munmap, MapFlags, ProtFlags};

const HUGE_PAGE: usize = 2 << 20;
/// Each call that asks for huge pages interrupts every processor, so it asks for several.
const BATCH: usize = 8 * HUGE_PAGE;
const MADV_COLLAPSE: c_int = 25;

pub struct Mapping {
    /// Longer than the file by a huge page, so that the file can begin at one.
    reserved: *mut c_void,
    length: usize,
}

impl Mapping {
    /// Gives an empty file its length. Nothing else may have the file yet.
    pub fn new(file: &File, length: usize) -> io::Result<Self> {
        file.set_len(length as u64)?;
        // SAFETY: the kernel chooses a free range, and the file replaces only a part of that.
        let mut mapping = unsafe {
            let reserved = mmap_anonymous(
                null_mut(),
                length + HUGE_PAGE,
                ProtFlags::empty(),
                MapFlags::PRIVATE,
            )?;
            let mapping = Self { reserved, length };
            let (access, flags) = (
                ProtFlags::READ | ProtFlags::WRITE,
                MapFlags::SHARED | MapFlags::FIXED,
            );
            mmap(mapping.start(), length, access, flags, file, 0)?;
            mapping
        };
        mapping.bytes().par_chunks_mut(BATCH).for_each(take_pages);
        Ok(mapping)
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the range stays mapped for as long as `self` lives.
        unsafe { std::slice::from_raw_parts_mut(self.start().cast(), self.length) }
    }

    fn start(&self) -> *mut c_void {
        self.reserved
            .map_addr(|address| address.next_multiple_of(HUGE_PAGE))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the range any more.
        let _ = unsafe { munmap(self.reserved, self.length + HUGE_PAGE) };
    }
}

/// Whatever the kernel refuses here, faults bring in later.
fn take_pages(batch: &mut [u8]) {
    // Only a huge page that has a part present is collapsed.
    batch.chunks_mut(HUGE_PAGE).for_each(|page| page[0] = 0);
    for advice in [MADV_COLLAPSE, libc::MADV_POPULATE_WRITE] {
        // SAFETY: neither changes a byte.
        unsafe { libc::madvise(batch.as_mut_ptr().cast(), batch.len(), advice) };
    }
}
