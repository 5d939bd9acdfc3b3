//! Arrays as the bytes that Python views. A scalar is four limbs in Montgomery form.

use blstrs::Scalar;

/// The scalar field's modulus, lowest limb first.
pub(crate) const MODULUS: [u64; 4] = [
    0xffff_ffff_0000_0001,
    0x53bd_a402_fffe_5bfe,
    0x3339_d808_09a1_d805,
    0x73ed_a753_299d_7d48,
];

/// # Safety
/// The type must have no padding.
pub unsafe trait Plain: Copy {}
unsafe impl Plain for u32 {}
unsafe impl Plain for u64 {}
unsafe impl Plain for Scalar {}

pub fn bytes_of<T: Plain>(items: &[T]) -> &[u8] {
    // SAFETY: every byte of a Plain value is initialised.
    unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) }
}

#[inline(always)]
pub fn limbs(value: Scalar) -> [u64; 4] {
    // SAFETY: a Scalar is a transparent wrapper of its limbs.
    unsafe { std::mem::transmute(value) }
}

/// The limbs must be below the modulus.
#[inline(always)]
pub(crate) fn from_limbs(limbs: [u64; 4]) -> Scalar {
    // SAFETY: a Scalar is a transparent wrapper of its limbs.
    unsafe { std::mem::transmute(limbs) }
}
