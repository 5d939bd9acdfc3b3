//! Keeps each thread's freed small blocks for its next allocations.
//!
//! The gadgets make and drop a short vector for every bit that they add up. With glibc's
//! allocator alone, a PoRep's witness takes about 7% longer.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

const GRAIN: usize = 16;
const CLASSES: usize = 129;
/// Bounds what an idle thread holds.
const MOST_SPARES: usize = 32;

/// A list that is linked through the first word of each block.
struct Spares {
    first: Cell<*mut u8>,
    count: Cell<usize>,
}

thread_local! {
    static SPARES: [Spares; CLASSES] = const {
        [const { Spares { first: Cell::new(null_mut()), count: Cell::new(0) } }; CLASSES]
    };
}

pub struct Recycler;

#[inline(always)]
fn class_of(layout: Layout) -> Option<usize> {
    let class = layout.size().div_ceil(GRAIN);
    (class < CLASSES && layout.align() <= GRAIN).then_some(class)
}

#[inline(always)]
fn layout_of(class: usize) -> Layout {
    // SAFETY: GRAIN is a power of two, and the size is small.
    unsafe { Layout::from_size_align_unchecked(class * GRAIN, GRAIN) }
}

// SAFETY: a block of a class always comes from, and goes back to, System with that class's layout.
// No size is zero, so every block has room for the link.
unsafe impl GlobalAlloc for Recycler {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = class_of(layout) else {
            return System.alloc(layout);
        };
        SPARES.with(|all| {
            let (spares, block) = (&all[class], all[class].first.get());
            if block.is_null() {
                return System.alloc(layout_of(class));
            }
            spares.first.set(block.cast::<*mut u8>().read());
            spares.count.set(spares.count.get() - 1);
            block
        })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let Some(class) = class_of(layout) else {
            return System.dealloc(block, layout);
        };
        SPARES.with(|all| {
            let spares = &all[class];
            if spares.count.get() == MOST_SPARES {
                return System.dealloc(block, layout_of(class));
            }
            block.cast::<*mut u8>().write(spares.first.replace(block));
            spares.count.set(spares.count.get() + 1);
        })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let wanted = Layout::from_size_align_unchecked(size, layout.align());
        if class_of(layout).or(class_of(wanted)).is_none() {
            return System.realloc(block, layout, size); // which can move pages without copying
        }
        let moved = self.alloc(wanted);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, size.min(layout.size()));
            self.dealloc(block, layout);
        }
        moved
    }
}

/// Returns freed pages to the operating system.
pub fn trim() {
    #[cfg(target_env = "gnu")]
    {
        extern "C" {
            fn malloc_trim(pad: usize) -> i32;
        }
        // SAFETY: it has no preconditions.
        unsafe { malloc_trim(0) };
    }
}
