//! Bits in the order in which they were pushed, lowest first in each word.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct Bitmap {
    full: Vec<u64>,
    last: u64,
    length: usize,
}

impl Bitmap {
    pub fn length(&self) -> usize {
        self.length
    }

    /// The word's bits from `count` up must be clear.
    #[inline(always)]
    pub fn push(&mut self, word: u64, count: u32) {
        let filled = self.length as u32 % 64;
        self.last |= word << filled;
        self.length += count as usize;
        if filled + count >= 64 {
            self.full.push(self.last);
            self.last = word >> 1 >> (63 - filled);
        }
    }

    pub fn fill(&mut self, bit: bool, mut count: usize) {
        let word = u64::from(bit).wrapping_neg();
        while count > 0 {
            let taken = count.min(64);
            self.push(word >> (64 - taken), taken as u32);
            count -= taken;
        }
    }

    /// Copies into cleared words from bit `start` on, while other threads fill the rest.
    pub fn paste(&self, words: &[AtomicU64], start: usize) {
        let (first, shift) = (start / 64, start % 64);
        let spanned = &words[first..(start + self.length).div_ceil(64)];
        let mut carried = 0;
        for (index, target) in spanned.iter().enumerate() {
            let rest = if index == self.full.len() {
                self.last
            } else {
                0
            };
            let word = self.full.get(index).copied().unwrap_or(rest);
            let shifted = word << shift | carried;
            carried = word >> 1 >> (63 - shift);
            if index == 0 || index + 1 == spanned.len() {
                target.fetch_or(shifted, Relaxed);
            } else {
                target.store(shifted, Relaxed);
            }
        }
    }
}
