//! Field arithmetic on a few scalars at once. Every result is below the modulus.

use blstrs::Scalar;

use crate::scalars::MODULUS;

/// The most terms of a dot product.
pub const MOST_TERMS: usize = 18;

/// -1 / MODULUS, modulo 2^64.
pub const NEGATED_INVERSE: u64 = 0xffff_fffe_ffff_ffff;

const _: () = assert!(MODULUS[0].wrapping_mul(NEGATED_INVERSE) == u64::MAX);

pub trait Lanes: Copy + Send + Sync + 'static {
    const COUNT: usize;
    type Vector: Copy;
    /// A scalar that is the same for every lane.
    type Constant: Copy + Send + Sync;

    /// In the form that `add` takes.
    fn addend(scalar: Scalar) -> Self::Constant;
    /// In the form that `dot` takes.
    fn factor(scalar: Scalar) -> Self::Constant;

    fn gather(self, of_lane: impl Fn(usize) -> Scalar) -> Self::Vector;
    /// Writes lane i to `target[i * stride]`.
    fn scatter(self, vector: &Self::Vector, target: &mut [Scalar], stride: usize);

    fn add(self, vector: &Self::Vector, addend: &Self::Constant) -> Self::Vector;
    fn multiply(self, left: &Self::Vector, right: &Self::Vector) -> Self::Vector;
    /// Has as many terms as there are factors, and reduces only once.
    fn dot(self, vectors: &[Self::Vector], factors: &[Self::Constant]) -> Self::Vector;
}
