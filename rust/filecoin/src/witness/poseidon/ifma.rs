//! Eight lanes of five 52-bit limbs, for processors with AVX-512 IFMA.
//!
//! Five limbs make Montgomery's reduction divide by 2^260, while a Scalar is scaled by 2^256. So
//! every product is first multiplied by 16.

use std::arch::x86_64::*;
use std::array::from_fn;
use std::mem::transmute;

use blstrs::Scalar;

use super::lanes::{Lanes, NEGATED_INVERSE};
use crate::scalars::{limbs, MODULUS};

type Vector = [__m512i; 5];
type Constant = [u64; 5];

const LIMB_MASK: u64 = (1 << 52) - 1;
const MODULUS_LIMBS: Constant = narrow(MODULUS);

const fn narrow([a, b, c, d]: [u64; 4]) -> Constant {
    [
        a & LIMB_MASK,
        (a >> 52 | b << 12) & LIMB_MASK,
        (b >> 40 | c << 24) & LIMB_MASK,
        (c >> 28 | d << 36) & LIMB_MASK,
        d >> 16,
    ]
}

/// Exists only on a processor that has the instructions, which makes its methods safe.
#[derive(Clone, Copy)]
pub struct Ifma(());

impl Ifma {
    pub fn detect() -> Option<Self> {
        let is_unwanted = std::env::var_os("PYSUPRASEAL_NO_AVX512").is_some_and(|set| set == "1");
        (is_x86_feature_detected!("avx512ifma") && !is_unwanted).then_some(Self(()))
    }
}

// SAFETY of each block: `self` shows that the instructions are there.
impl Lanes for Ifma {
    const COUNT: usize = 8;
    type Vector = Vector;
    type Constant = Constant;

    fn addend(scalar: Scalar) -> Constant {
        narrow(limbs(scalar))
    }

    fn factor(scalar: Scalar) -> Constant {
        narrow(limbs(scalar * Scalar::from(16)))
    }

    fn gather(self, of_lane: impl Fn(usize) -> Scalar) -> Vector {
        let lanes: [Constant; 8] = from_fn(|lane| narrow(limbs(of_lane(lane))));
        let rows: [[u64; 8]; 5] = from_fn(|limb| from_fn(|lane| lanes[lane][limb]));
        unsafe { transmute::<[[u64; 8]; 5], Vector>(rows) }
    }

    fn scatter(self, vector: &Vector, target: &mut [Scalar], stride: usize) {
        unsafe { scatter(vector, target, stride) }
    }

    fn add(self, vector: &Vector, addend: &Constant) -> Vector {
        unsafe { add(vector, addend) }
    }

    fn multiply(self, left: &Vector, right: &Vector) -> Vector {
        unsafe { multiply(left, right) }
    }

    fn dot(self, vectors: &[Vector], factors: &[Constant]) -> Vector {
        unsafe { dot(vectors, factors) }
    }
}

/// The halves of the limbs' products are summed apart, which halves the chains of dependence.
struct Products {
    low: [__m512i; 9],
    high: [__m512i; 9],
}

impl Products {
    #[inline]
    #[target_feature(enable = "avx512ifma")]
    fn new() -> Self {
        let zeros = [splat(0); 9];
        Self {
            low: zeros,
            high: zeros,
        }
    }

    #[inline]
    #[target_feature(enable = "avx512ifma")]
    fn add_row(&mut self, row: usize, left: __m512i, right: &Vector) {
        for (column, &limb) in (row..).zip(right) {
            self.low[column] = _mm512_madd52lo_epu64(self.low[column], left, limb);
            self.high[column] = _mm512_madd52hi_epu64(self.high[column], left, limb);
        }
    }

    /// Multiplies by 2^SHIFT and divides by 2^260, modulo the modulus.
    #[inline]
    #[target_feature(enable = "avx512ifma")]
    fn reduced<const SHIFT: u32>(self) -> Vector {
        let mut wide = [splat(0); 10];
        wide[..9].copy_from_slice(&self.low);
        for (limb, high) in wide[1..].iter_mut().zip(self.high) {
            *limb = _mm512_add_epi64(*limb, high);
        }
        for limb in &mut wide {
            *limb = _mm512_slli_epi64::<SHIFT>(*limb);
        }
        for row in 0..5 {
            let digit = _mm512_madd52lo_epu64(splat(0), wide[row], splat(NEGATED_INVERSE));
            for (column, limb) in (row..).zip(MODULUS_LIMBS) {
                wide[column] = _mm512_madd52lo_epu64(wide[column], digit, splat(limb));
                wide[column + 1] = _mm512_madd52hi_epu64(wide[column + 1], digit, splat(limb));
            }
            wide[row + 1] = _mm512_add_epi64(wide[row + 1], _mm512_srli_epi64::<52>(wide[row]));
        }
        canonical([wide[5], wide[6], wide[7], wide[8], wide[9]])
    }
}

#[inline]
#[target_feature(enable = "avx512ifma")]
fn splat(limb: u64) -> __m512i {
    _mm512_set1_epi64(limb as i64)
}

/// Takes limbs that have overflowed, of a value below twice the modulus.
#[inline]
#[target_feature(enable = "avx512ifma")]
fn canonical(mut value: Vector) -> Vector {
    let mut less = value;
    for (limb, subtracted) in less.iter_mut().zip(MODULUS_LIMBS) {
        *limb = _mm512_sub_epi64(*limb, splat(subtracted));
    }
    for index in 1..5 {
        value[index] = _mm512_add_epi64(value[index], _mm512_srai_epi64::<52>(value[index - 1]));
        less[index] = _mm512_add_epi64(less[index], _mm512_srai_epi64::<52>(less[index - 1]));
    }
    let is_below = _mm512_cmplt_epi64_mask(less[4], splat(0));
    for (limb, less) in value.iter_mut().zip(less) {
        *limb = _mm512_and_si512(
            _mm512_mask_blend_epi64(is_below, less, *limb),
            splat(LIMB_MASK),
        );
    }
    value
}

#[target_feature(enable = "avx512ifma")]
fn add(vector: &Vector, addend: &Constant) -> Vector {
    let mut sum = *vector;
    for (limb, &added) in sum.iter_mut().zip(addend) {
        *limb = _mm512_add_epi64(*limb, splat(added));
    }
    canonical(sum)
}

#[target_feature(enable = "avx512ifma")]
fn multiply(left: &Vector, right: &Vector) -> Vector {
    let mut products = Products::new();
    for (row, &limb) in left.iter().enumerate() {
        products.add_row(row, limb, right);
    }
    products.reduced::<4>()
}

/// Each term adds under 0.03 of the modulus to the result, so MOST_TERMS need one subtraction.
#[target_feature(enable = "avx512ifma")]
fn dot(vectors: &[Vector], factors: &[Constant]) -> Vector {
    let mut products = Products::new();
    for (vector, factor) in vectors.iter().zip(factors) {
        for (row, &limb) in factor.iter().enumerate() {
            products.add_row(row, splat(limb), vector);
        }
    }
    products.reduced::<0>()
}

#[target_feature(enable = "avx512ifma")]
fn scatter(&[a, b, c, d, e]: &Vector, target: &mut [Scalar], stride: usize) {
    let first = _mm512_or_si512(a, _mm512_slli_epi64::<52>(b));
    let second = _mm512_or_si512(_mm512_srli_epi64::<12>(b), _mm512_slli_epi64::<40>(c));
    let third = _mm512_or_si512(_mm512_srli_epi64::<24>(c), _mm512_slli_epi64::<28>(d));
    let fourth = _mm512_or_si512(_mm512_srli_epi64::<36>(d), _mm512_slli_epi64::<16>(e));
    let even = (
        _mm512_unpacklo_epi64(first, second),
        _mm512_unpacklo_epi64(third, fourth),
    );
    let odd = (
        _mm512_unpackhi_epi64(first, second),
        _mm512_unpackhi_epi64(third, fourth),
    );
    let lower = _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
    let upper = _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15);
    for (lane, (low, high), order) in [
        (0, even, lower),
        (1, odd, lower),
        (4, even, upper),
        (5, odd, upper),
    ] {
        let pair = _mm512_permutex2var_epi64(low, order, high);
        // SAFETY: a Scalar is its four limbs.
        [target[lane * stride], target[(lane + 2) * stride]] =
            unsafe { transmute::<__m512i, [Scalar; 2]>(pair) };
    }
}
