//! The variables of bellperson's SHA-256 gadget, computed a word at a time.
//!
//! The gadget makes no variable for a bit that follows from a constant operand, so each word
//! carries a mask of its constant bits. Those masks never depend on the data.

use std::ops::Not;

use super::Section;
use crate::node::Node;

const ALL: u32 = u32::MAX;
const INITIAL: [u32; 8] = fractions_of_prime_roots(2);
const ROUND_CONSTANTS: [u32; 64] = fractions_of_prime_roots(3);

/// FIPS 180-4, 4.2.2 and 5.3.3: 32 bits after the point of a root of each of the first primes.
const fn fractions_of_prime_roots<const COUNT: usize>(degree: u32) -> [u32; COUNT] {
    let (mut fractions, mut found, mut candidate) = ([0; COUNT], 0, 2u128);
    while found < COUNT {
        let mut divisor = 2;
        while candidate % divisor != 0 {
            divisor += 1;
        }
        if divisor == candidate {
            let (mut root, mut bit) = (0u128, 1 << 36);
            while bit > 0 {
                if (root | bit).pow(degree) <= candidate << (32 * degree) {
                    root |= bit;
                }
                bit >>= 1;
            }
            fractions[found] = root as u32;
            found += 1;
        }
        candidate += 1;
    }
    fractions
}

#[derive(Clone, Copy)]
pub struct Word {
    value: u32,
    constant: u32,
    /// Bits whose variable holds the opposite of the value. A constant 1 counts as a negated 0.
    negated: u32,
}

impl Not for Word {
    type Output = Self;

    fn not(self) -> Self {
        Self {
            value: !self.value,
            negated: !self.negated,
            ..self
        }
    }
}

impl Word {
    pub const fn constant(value: u32) -> Self {
        Self {
            value,
            constant: ALL,
            negated: value,
        }
    }

    pub const fn variable(value: u32) -> Self {
        Self {
            value,
            constant: 0,
            negated: 0,
        }
    }

    /// A node's 32 bytes. It has 255 variables, so the last byte's highest bit is a constant.
    pub fn of_node(node: Node) -> [Self; 8] {
        let limbs = node.limbs();
        let mut words = std::array::from_fn(|index| {
            Self::variable(((limbs[index / 2] >> (index % 2 * 32)) as u32).swap_bytes())
        });
        words[7].constant = 0x80;
        words
    }

    fn zeros(self) -> u32 {
        self.constant & !self.value
    }

    fn ones(self) -> u32 {
        self.constant & self.value
    }

    fn rotated(self, by: u32) -> Self {
        Self {
            value: self.value.rotate_right(by),
            constant: self.constant.rotate_right(by),
            negated: self.negated.rotate_right(by),
        }
    }

    fn shifted(self, by: u32) -> Self {
        Self {
            value: self.value >> by,
            constant: !(!self.constant >> by),
            negated: self.negated >> by,
        }
    }

    /// With the masked bits taken from the other word.
    fn replaced(self, mask: u32, other: Self) -> Self {
        let mix = |own: u32, others: u32| own & !mask | others & mask;
        Self {
            value: mix(self.value, other.value),
            constant: mix(self.constant, other.constant),
            negated: mix(self.negated, other.negated),
        }
    }
}

/// An addition whose variables are not made yet.
#[derive(Clone, Copy)]
struct Sum {
    total: u64,
    terms: u64,
    is_constant: bool,
}

impl Sum {
    const EMPTY: Self = Self {
        total: 0,
        terms: 0,
        is_constant: true,
    };

    #[inline(always)]
    fn plus<const COUNT: usize>(self, words: [Word; COUNT]) -> Self {
        words.into_iter().fold(self, |sum, word| Self {
            total: sum.total + u64::from(word.value),
            terms: sum.terms + 1,
            is_constant: sum.is_constant && word.constant == ALL,
        })
    }
}

/// Says that the masked bits of a result are `left AND right`, or its opposite.
#[derive(Clone, Copy)]
struct Case {
    mask: u32,
    left: Word,
    right: Word,
    opposite: u32,
}

impl Case {
    fn and(mask: u32, left: Word, right: Word) -> Self {
        Self {
            mask,
            left,
            right,
            opposite: 0,
        }
    }

    fn nand(mask: u32, left: Word, right: Word) -> Self {
        Self {
            opposite: ALL,
            ..Self::and(mask, left, right)
        }
    }

    /// Each bit follows the first case that masks it. With none, it is a new variable of `value`.
    /// Gives the result, and the mask of its new variables.
    fn resolve(cases: &[Self], value: u32) -> (Word, u32) {
        let (mut left, mut right, mut opposite) = (Word::variable(value), Word::variable(value), 0);
        for case in cases.iter().rev() {
            left = left.replaced(case.mask, case.left);
            right = right.replaced(case.mask, case.right);
            opposite = opposite & !case.mask | case.opposite & case.mask;
        }
        let and = Word::variable(left.value & right.value)
            .replaced(left.ones(), right)
            .replaced(right.ones(), left)
            .replaced(left.zeros() | right.zeros(), Word::constant(0));
        (
            and.replaced(opposite, !and),
            !(left.constant | right.constant),
        )
    }
}

/// Moves bit i to bit 2i.
#[inline(always)]
fn spread(word: u32) -> u64 {
    [16, 8, 4, 2, 1].into_iter().fold(word.into(), |bits, by| {
        (bits | bits << by) & (u64::MAX / ((1 << by) + 1))
    })
}

impl Section {
    /// Pushes the variables of the hash, and its lowest 254 bits as one more.
    pub fn push_sha256(&mut self, message: &[Word]) -> Node {
        let mut padded = [message, &[Word::constant(1 << 31)]].concat();
        padded.resize(
            (padded.len() + 2).next_multiple_of(16) - 1,
            Word::constant(0),
        );
        padded.push(Word::constant(32 * message.len() as u32));
        let mut state = INITIAL.map(Word::constant);
        for block in padded.chunks(16) {
            state = self.compress(state, block);
        }
        let half = |index: usize| u64::from(state[index].value.swap_bytes());
        let digest = Node::truncating([0, 2, 4, 6].map(|low| half(low) | half(low + 1) << 32));
        self.push(digest);
        digest
    }

    /// A node of a binary SHA-256 tree, from its children.
    pub fn push_sha256_parent(&mut self, left: Node, right: Node) -> Node {
        self.push_bits_of(left);
        self.push_bits_of(right);
        self.push_sha256([left, right].map(Word::of_node).as_flattened())
    }

    fn compress(&mut self, before: [Word; 8], block: &[Word]) -> [Word; 8] {
        let mut schedule = [block[0]; 64];
        schedule[..16].copy_from_slice(block);
        for round in 16..64 {
            let (far, near) = (schedule[round - 15], schedule[round - 2]);
            let far = self.xor3(far.rotated(7), far.rotated(18), far.shifted(3));
            let near = self.xor3(near.rotated(17), near.rotated(19), near.shifted(10));
            let terms = [schedule[round - 16], far, schedule[round - 7], near];
            schedule[round] = self.settle(Sum::EMPTY.plus(terms));
        }

        // The gadget settles e and a only where the next round first uses them.
        let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = before;
        let (mut next_a, mut next_e) = (Sum::EMPTY, Sum::EMPTY);
        for (round, (word, constant)) in schedule.into_iter().zip(ROUND_CONSTANTS).enumerate() {
            if round > 0 {
                e = self.settle(next_e);
            }
            let mixed_e = self.xor3(e.rotated(6), e.rotated(11), e.rotated(25));
            let chosen = self.choose(e, f, g);
            if round > 0 {
                a = self.settle(next_a);
            }
            let mixed_a = self.xor3(a.rotated(2), a.rotated(13), a.rotated(22));
            let majority = self.majority(a, b, c);
            let shared = Sum::EMPTY.plus([h, mixed_e, chosen, Word::constant(constant), word]);
            (next_a, next_e) = (shared.plus([mixed_a, majority]), shared.plus([d]));
            [b, c, d, f, g, h] = [a, b, c, e, f, g];
        }
        let alone = |word| Sum::EMPTY.plus([word]);
        let after = [
            next_a,
            alone(b),
            alone(c),
            alone(d),
            next_e,
            alone(f),
            alone(g),
            alone(h),
        ];
        std::array::from_fn(|index| self.settle(after[index].plus([before[index]])))
    }

    /// The carries are variables too.
    #[inline(always)]
    fn settle(&mut self, sum: Sum) -> Word {
        if sum.is_constant {
            return Word::constant(sum.total as u32);
        }
        self.push_bits(sum.total, (sum.terms * u64::from(ALL)).ilog2() + 1);
        Word::variable(sum.total as u32)
    }

    #[inline(always)]
    fn xor3(&mut self, a: Word, b: Word, c: Word) -> Word {
        let first = self.xor(a, b);
        self.xor(first, c)
    }

    #[inline(always)]
    fn xor(&mut self, a: Word, b: Word) -> Word {
        let (value, negated) = (a.value ^ b.value, a.negated ^ b.negated);
        self.push_masked(
            (value ^ negated).into(),
            (!(a.constant | b.constant)).into(),
        );
        Word {
            value,
            constant: a.constant & b.constant,
            negated,
        }
    }

    #[inline(always)]
    fn choose(&mut self, a: Word, b: Word, c: Word) -> Word {
        let value = a.value & b.value | !a.value & c.value;
        if a.constant | b.constant | c.constant == 0 {
            self.push_bits(value.into(), 32);
            return Word::variable(value);
        }
        let cases = [
            Case::and(a.zeros(), !a, c),
            Case::and(b.zeros(), !a, c),
            Case::and(c.zeros(), a, b),
            Case::nand(c.ones(), a, !b),
            Case::nand(b.ones(), !a, !c),
        ];
        let (result, made) = Case::resolve(&cases, value);
        self.push_masked((result.value ^ result.negated).into(), made.into());
        result
    }

    /// Where no operand is constant, each bit is followed by `b AND c`.
    #[inline(always)]
    fn majority(&mut self, a: Word, b: Word, c: Word) -> Word {
        let both = b.value & c.value;
        let value = a.value & (b.value | c.value) | both;
        let general = !(a.constant | b.constant | c.constant);
        if general == ALL {
            self.push_bits(spread(value) | spread(both) << 1, 64);
            return Word::variable(value);
        }
        let cases = [
            Case::and(a.zeros(), b, c),
            Case::and(b.zeros(), a, c),
            Case::and(c.zeros(), a, b),
            Case::nand(c.ones(), !a, !b),
            Case::nand(b.ones(), !a, !c),
            Case::nand(a.ones(), !b, !c),
        ];
        let (result, made) = Case::resolve(&cases, value);
        self.push_masked(
            spread(result.value ^ result.negated) | spread(both) << 1,
            spread(made) | spread(general) << 1,
        );
        result
    }

    /// Pushes the masked bits, lowest first.
    #[inline(always)]
    fn push_masked(&mut self, bits: u64, mut mask: u64) {
        while mask != 0 {
            let start = mask.trailing_zeros();
            let after_run = mask & mask.wrapping_add(1 << start);
            self.push_bits(
                (bits & (mask ^ after_run)) >> start,
                (mask >> start).trailing_ones(),
            );
            mask = after_run;
        }
    }
}
