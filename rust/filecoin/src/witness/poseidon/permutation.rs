//! Poseidon's rounds, with the sparse matrices of the paper's appendix B (eprint 2019/458).
//!
//! A partial round changes every element of the state by a multiple of its S-box's output. Those
//! changes are gathered over a block of rounds, so that each element is reduced once a block.

use blstrs::Scalar;
use ff::Field;
use neptune::poseidon::PoseidonConstants;
use neptune::Arity;

use super::lanes::{Lanes, MOST_TERMS};
use super::{Receiver, Tracer};

const BLOCK_ROUNDS: usize = 6;

type Factors<L> = Vec<<L as Lanes>::Constant>;

struct FullRound<L: Lanes> {
    /// Added after the S-boxes. The last round has none.
    keys: Vec<L::Constant>,
    /// For each element of the next state.
    mixes: Vec<Factors<L>>,
}

struct Block<L: Lanes> {
    /// A key, and the factors of the next first element: for the other elements as they were
    /// before the block, and then for the block's S-box outputs so far.
    rounds: Vec<(L::Constant, Factors<L>)>,
    /// For each other element: a one for itself, and the factors of the block's outputs.
    changes: Vec<Factors<L>>,
}

pub struct Permutation<L: Lanes> {
    lanes: L,
    /// The first S-box takes the domain tag, so its output is a constant and has no variable.
    first_output: Scalar,
    operand_keys: Vec<L::Constant>,
    early: Vec<FullRound<L>>,
    blocks: Vec<Block<L>>,
    late: Vec<FullRound<L>>,
    variable_count: usize,
}

impl<L: Lanes> Permutation<L> {
    pub fn new<A: Arity<Scalar>>(lanes: L, constants: &PoseidonConstants<Scalar, A>) -> Self {
        let (width, half) = (constants.width(), constants.half_full_rounds);
        assert!(width - 1 + BLOCK_ROUNDS <= MOST_TERMS);
        let keys = &constants.compressed_round_constants;
        let (operand_keys, keys) = keys.split_at(width);
        let (early_keys, keys) = keys.split_at(half * width);
        let (partial_keys, late_keys) = keys.split_at(constants.partial_rounds);

        let addends = |keys: &[Scalar]| keys.iter().map(|&key| L::addend(key)).collect();
        let full = |keys: &[Scalar], matrix: &[Vec<Scalar>]| FullRound {
            keys: addends(keys),
            mixes: (0..width)
                .map(|column| matrix.iter().map(|row| L::factor(row[column])).collect())
                .collect(),
        };
        let dense = &constants.mds_matrices.m;
        let (before_last, last) = early_keys.split_at((half - 1) * width);
        let early = before_last.chunks(width).map(|keys| full(keys, dense));
        let early = early.chain([full(last, &constants.pre_sparse_matrix)]);
        let late = late_keys.chunks(width).map(|keys| full(keys, dense));
        let mut final_round = full(&[], dense);
        final_round.mixes = vec![final_round.mixes.swap_remove(1)]; // the digest

        let partial: Vec<_> = (partial_keys.iter().zip(&constants.sparse_matrixes))
            .map(|(&key, matrix)| (key, &matrix.w_hat[..], &matrix.v_rest[..]))
            .collect();
        Self {
            lanes,
            first_output: (constants.domain_tag + operand_keys[0]).pow([5]) + early_keys[0],
            operand_keys: addends(&operand_keys[1..]),
            early: early.collect(),
            blocks: partial.chunks(BLOCK_ROUNDS).map(Block::new).collect(),
            late: late.chain([final_round]).collect(),
            variable_count: 3 * (width - 1) + 4 * ((2 * half - 1) * width + partial.len()) + 1,
        }
    }

    /// Lanes beyond the last hash repeat it.
    fn trace(&self, operands: &[Scalar], trace: &mut Trace<L>) {
        let (lanes, arity) = (self.lanes, self.operand_keys.len());
        let mut state = [lanes.gather(|_| self.first_output); MOST_TERMS];
        let mut outputs = state;

        let (first, last_lane) = (&self.early[0], operands.len() / arity - 1);
        for (index, key) in self.operand_keys.iter().enumerate() {
            let operand = lanes.gather(|lane| operands[lane.min(last_lane) * arity + index]);
            outputs[index + 1] = trace.powers(&lanes.add(&operand, key), first.keys.get(index + 1));
        }
        first.mix(lanes, &outputs, &mut state);
        for round in &self.early[1..] {
            round.apply(trace, &mut state[..=arity], &mut outputs);
        }
        for block in &self.blocks {
            block.apply(trace, &mut state, &mut outputs);
        }
        for round in &self.late {
            round.apply(trace, &mut state[..=arity], &mut outputs);
        }
        trace.keep(&state[0]);
    }
}

impl<L: Lanes> Tracer for Permutation<L> {
    fn variable_count(&self) -> usize {
        self.variable_count
    }

    fn trace_each(&self, operands: &[Scalar], room: &mut Vec<Scalar>, receive: Receiver) {
        let (arity, stride) = (self.operand_keys.len(), self.variable_count);
        room.resize(L::COUNT * stride, Scalar::ZERO);
        for (batch, operands) in operands.chunks(L::COUNT * arity).enumerate() {
            let mut trace = Trace {
                lanes: self.lanes,
                room,
                stride,
                kept: 0,
            };
            self.trace(operands, &mut trace);
            for (lane, variables) in room.chunks(stride).take(operands.len() / arity).enumerate() {
                receive(batch * L::COUNT + lane, variables);
            }
        }
    }
}

impl<L: Lanes> FullRound<L> {
    fn apply(&self, trace: &mut Trace<L>, state: &mut [L::Vector], outputs: &mut [L::Vector]) {
        for (index, element) in state.iter().enumerate() {
            outputs[index] = trace.s_box(element, self.keys.get(index));
        }
        self.mix(trace.lanes, outputs, state);
    }

    fn mix(&self, lanes: L, outputs: &[L::Vector], state: &mut [L::Vector]) {
        for (element, factors) in state.iter_mut().zip(&self.mixes) {
            *element = lanes.dot(outputs, factors);
        }
    }
}

impl<L: Lanes> Block<L> {
    /// Each round has its key, its matrix's first column, and the rest of its first row.
    fn new(rounds: &[(Scalar, &[Scalar], &[Scalar])]) -> Self {
        let factors_of = |index: usize| {
            let (_, column, _) = rounds[index];
            let earlier = rounds[..index].iter().map(|(.., row)| {
                (row.iter().zip(&column[1..]).map(|(a, b)| a * b)).sum::<Scalar>()
            });
            let all = column[1..]
                .iter()
                .copied()
                .chain(earlier)
                .chain([column[0]]);
            all.map(L::factor).collect()
        };
        let change_of = |element: usize| {
            let of_outputs = rounds.iter().map(|(.., row)| row[element]);
            [Scalar::ONE]
                .into_iter()
                .chain(of_outputs)
                .map(L::factor)
                .collect()
        };
        Self {
            rounds: (0..rounds.len())
                .map(|index| (L::addend(rounds[index].0), factors_of(index)))
                .collect(),
            changes: (0..rounds[0].2.len()).map(change_of).collect(),
        }
    }

    /// The outputs are put after the state's last element, and into `terms` after its first.
    fn apply(&self, trace: &mut Trace<L>, state: &mut [L::Vector], terms: &mut [L::Vector]) {
        let (lanes, width) = (trace.lanes, self.changes.len() + 1);
        for (index, (key, factors)) in self.rounds.iter().enumerate() {
            terms[index + 1] = trace.s_box(&state[0], Some(key));
            state[width + index] = terms[index + 1];
            state[0] = lanes.dot(&state[1..], factors);
        }
        for (element, factors) in state[1..].iter_mut().zip(&self.changes) {
            terms[0] = *element;
            *element = lanes.dot(terms, factors);
        }
    }
}

/// Collects the variables of one lane after another.
struct Trace<'a, L> {
    lanes: L,
    room: &'a mut [Scalar],
    stride: usize,
    kept: usize,
}

impl<L: Lanes> Trace<'_, L> {
    fn keep(&mut self, vector: &L::Vector) {
        self.lanes
            .scatter(vector, &mut self.room[self.kept..], self.stride);
        self.kept += 1;
    }

    fn s_box(&mut self, input: &L::Vector, key: Option<&L::Constant>) -> L::Vector {
        self.keep(input);
        self.powers(input, key)
    }

    /// Keeps the second and fourth powers, and the fifth with the key added.
    fn powers(&mut self, input: &L::Vector, key: Option<&L::Constant>) -> L::Vector {
        let square = self.lanes.multiply(input, input);
        let fourth = self.lanes.multiply(&square, &square);
        let fifth = self.lanes.multiply(&fourth, input);
        let output = key.map_or(fifth, |key| self.lanes.add(&fifth, key));
        for vector in [&square, &fourth, &output] {
            self.keep(vector);
        }
        output
    }
}
