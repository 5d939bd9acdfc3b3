//! A synthesized circuit as the library takes it.

use crate::ffi;

/// One synthesized circuit, laid out as `g16_assignment`.
///
/// A density is a bitmap of the variables that a query uses, with its length and its set bits.
/// Every pointer must be valid for its stated length during the call that receives it.
#[repr(C)]
pub struct Assignment<Scalar> {
    pub a_aux_density: *const usize,
    pub a_aux_bit_len: usize,
    pub a_aux_popcount: usize,
    pub b_inp_density: *const usize,
    pub b_inp_bit_len: usize,
    pub b_inp_popcount: usize,
    pub b_aux_density: *const usize,
    pub b_aux_bit_len: usize,
    pub b_aux_popcount: usize,
    pub a: *const Scalar,
    pub b: *const Scalar,
    pub c: *const Scalar,
    pub abc_size: usize,
    pub inp_assignment_data: *const Scalar,
    pub inp_assignment_size: usize,
    pub aux_assignment_data: *const Scalar,
    pub aux_assignment_size: usize,
}

// bellperson fixes the names of the fields, so the generated type cannot take this one's place.
const _: () = assert!(size_of::<Assignment<ffi::g16_scalar>>() == size_of::<ffi::g16_assignment>());
