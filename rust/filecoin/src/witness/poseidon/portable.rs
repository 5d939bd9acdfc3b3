//! One lane, for any processor.

use blstrs::Scalar;
use ff::Field;

use super::lanes::{Lanes, NEGATED_INVERSE};
use crate::scalars::{from_limbs, limbs, MODULUS};

#[derive(Clone, Copy)]
pub struct Portable;

impl Lanes for Portable {
    const COUNT: usize = 1;
    type Vector = Scalar;
    type Constant = Scalar;

    fn addend(scalar: Scalar) -> Scalar {
        scalar
    }

    /// A sum of products needs a fifth step of reduction, which divides by 2^64 once more.
    fn factor(scalar: Scalar) -> Scalar {
        scalar * Scalar::from(1 << 32).square()
    }

    fn gather(self, of_lane: impl Fn(usize) -> Scalar) -> Scalar {
        of_lane(0)
    }

    fn scatter(self, vector: &Scalar, target: &mut [Scalar], _: usize) {
        target[0] = *vector;
    }

    fn add(self, vector: &Scalar, addend: &Scalar) -> Scalar {
        vector + addend
    }

    fn multiply(self, left: &Scalar, right: &Scalar) -> Scalar {
        left * right
    }

    /// Sums the products a column of limbs at a time, with Montgomery's reduction folded in.
    fn dot(self, vectors: &[Scalar], factors: &[Scalar]) -> Scalar {
        let mut sum = ColumnSum::default();
        let mut quotient = [0; 5];
        let mut result = [0; 4];
        macro_rules! columns {
            ($($column:literal)*) => {$(
                for (vector, factor) in vectors.iter().zip(factors) {
                    sum.add_column($column, &limbs(*vector), &limbs(*factor));
                }
                sum.add_column($column, &quotient[..$column.min(5)], &MODULUS);
                if let Some(digit) = quotient.get_mut($column) {
                    *digit = (sum.low as u64).wrapping_mul(NEGATED_INVERSE);
                    sum.add_product(*digit, MODULUS[0]);
                }
                result[usize::saturating_sub($column, 5)] = sum.take_limb();
            )*};
        }
        columns!(0 1 2 3 4 5 6 7 8);
        from_limbs(reduced_once(result))
    }
}

#[derive(Default)]
struct ColumnSum {
    low: u128,
    high: u64,
}

impl ColumnSum {
    #[inline(always)]
    fn add_product(&mut self, left: u64, right: u64) {
        let (low, carry) = self
            .low
            .overflowing_add(u128::from(left) * u128::from(right));
        (self.low, self.high) = (low, self.high + u64::from(carry));
    }

    #[inline(always)]
    fn add_column(&mut self, column: usize, left: &[u64], right: &[u64; 4]) {
        for index in column.saturating_sub(3)..left.len().min(column + 1) {
            self.add_product(left[index], right[column - index]);
        }
    }

    #[inline(always)]
    fn take_limb(&mut self) -> u64 {
        let limb = self.low as u64;
        (self.low, self.high) = (self.low >> 64 | u128::from(self.high) << 64, 0);
        limb
    }
}

fn reduced_once(value: [u64; 4]) -> [u64; 4] {
    let mut borrow = 0;
    let difference = std::array::from_fn(|index| {
        let limb = i128::from(value[index]) - i128::from(MODULUS[index]) + borrow;
        borrow = limb >> 64;
        limb as u64
    });
    std::hint::select_unpredictable(borrow < 0, value, difference)
}
