//! A constraint system that hands on a circuit's rows in batches, and computes no value.

use bellperson::{Circuit, ConstraintSystem, Index, LinearCombination, SynthesisError, Variable};
use blstrs::Scalar;
use serde::Serialize;

type Combination = LinearCombination<Scalar>;

/// A batch becomes one block of the compact file, so these stay within a block's limits.
const BATCH_ROWS: usize = 1 << 20;
const BATCH_TERMS: usize = 4 << 20;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub input_count: usize,
    pub aux_count: usize,
    /// Without the row that Groth16 adds for each input.
    pub row_count: usize,
}

/// One of A, B and C for consecutive rows.
#[derive(Default)]
pub struct Side {
    pub row_ends: Vec<u32>,
    pub columns: Vec<u32>,
    pub coefficients: Vec<Scalar>,
}

pub type Sink<'a> = &'a mut (dyn FnMut(&[Side; 3]) + Send);

/// Much faster than `record`, which needs its result.
pub(crate) fn count(circuit: impl Circuit<Scalar>) -> Result<Counts, SynthesisError> {
    Recorder::run(circuit, 0, None)
}

/// Columns number the inputs first, and then the aux values.
pub(crate) fn record(
    circuit: impl Circuit<Scalar>,
    counts: Counts,
    sink: Sink,
) -> Result<(), SynthesisError> {
    Recorder::run(circuit, counts.input_count, Some(sink)).map(drop)
}

struct Recorder<'a> {
    counts: Counts,
    first_aux_column: usize,
    batch: [Side; 3],
    sink: Option<Sink<'a>>,
}

impl<'a> Recorder<'a> {
    fn run(
        circuit: impl Circuit<Scalar>,
        first_aux_column: usize,
        sink: Option<Sink<'a>>,
    ) -> Result<Counts, SynthesisError> {
        let mut recorder = Self {
            counts: Counts {
                input_count: 1,
                ..Counts::default()
            },
            first_aux_column,
            batch: Default::default(),
            sink,
        };
        circuit.synthesize(&mut recorder)?;
        recorder.flush();
        Ok(recorder.counts)
    }

    /// While counting, all variables are one, for the reason that the packer gives.
    fn variable(&self, index: Index) -> Variable {
        match self.sink {
            Some(_) => Variable::new_unchecked(index),
            None => Self::one(),
        }
    }

    fn add_row(&mut self, row: [Combination; 3]) {
        for (side, terms) in self.batch.iter_mut().zip(&row) {
            let inputs = terms.iter_inputs().map(|(&index, value)| (index, value));
            let aux = terms
                .iter_aux()
                .map(|(index, value)| (self.first_aux_column + index, value));
            for (column, &coefficient) in inputs.chain(aux) {
                side.columns.push(column as u32);
                side.coefficients.push(coefficient);
            }
            side.row_ends.push(side.columns.len() as u32);
        }
        let terms: usize = self.batch.iter().map(|side| side.columns.len()).sum();
        if terms >= BATCH_TERMS || self.batch[0].row_ends.len() == BATCH_ROWS {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if let (Some(sink), false) = (&mut self.sink, self.batch[0].row_ends.is_empty()) {
            sink(&self.batch);
        }
        for side in &mut self.batch {
            side.row_ends.clear();
            side.columns.clear();
            side.coefficients.clear();
        }
    }
}

impl ConstraintSystem<Scalar> for Recorder<'_> {
    type Root = Self;

    fn alloc<Value, Name, Text>(&mut self, _: Name, _: Value) -> Result<Variable, SynthesisError> {
        self.counts.aux_count += 1;
        Ok(self.variable(Index::Aux(self.counts.aux_count - 1)))
    }

    fn alloc_input<Value, Name, Text>(
        &mut self,
        _: Name,
        _: Value,
    ) -> Result<Variable, SynthesisError> {
        self.counts.input_count += 1;
        Ok(self.variable(Index::Input(self.counts.input_count - 1)))
    }

    fn enforce<Name, Text, A, B, C>(&mut self, _: Name, a: A, b: B, c: C)
    where
        A: FnOnce(Combination) -> Combination,
        B: FnOnce(Combination) -> Combination,
        C: FnOnce(Combination) -> Combination,
    {
        self.counts.row_count += 1;
        if self.sink.is_some() {
            let empty = Combination::zero;
            self.add_row([a(empty()), b(empty()), c(empty())]);
        }
    }

    fn push_namespace<Text, Name>(&mut self, _: Name) {}

    fn pop_namespace(&mut self) {}

    fn get_root(&mut self) -> &mut Self {
        self
    }
}
