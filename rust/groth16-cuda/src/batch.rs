//! The long argument list of bellperson 0.26 and of Curio's fork, turned into assignments.

use crate::checks::{check_layout, check_one_per_circuit};
use crate::panic::panic_with;
use crate::Assignment;

/// Defines a public function that starts with the 17 arguments common to all long forms. Its body
/// sees them under the first three names: the assignments, r and s.
#[macro_export]
macro_rules! batch_function {
    (
        $(#[$doc:meta])*
        pub fn $name:ident<Scalar, Word $(, $generic:ident)?>(
            $assignments:ident, $r:ident, $s:ident, $($argument:ident: $type:ty),+ $(,)?
        ) $(-> $result:ty)? $body:block
    ) => {
        $(#[$doc])*
        ///
        /// `a`, `b`, `c`, `inputs` and `aux` hold one pointer for each circuit. The sizes, the
        /// bitmaps of 64-bit words and their numbers of set bits are common to all.
        #[allow(clippy::too_many_arguments)]
        pub fn $name<Scalar, Word $(, $generic)?>(
            a: &[*const Scalar],
            b: &[*const Scalar],
            c: &[*const Scalar],
            row_count: usize,
            inputs: &[*const Scalar],
            aux: &[*const Scalar],
            input_count: usize,
            aux_count: usize,
            a_aux_bitmap: &[Word],
            b_input_bitmap: &[Word],
            b_aux_bitmap: &[Word],
            a_aux_set: usize,
            b_input_set: usize,
            b_aux_set: usize,
            circuit_count: usize,
            $r: &[Scalar],
            $s: &[Scalar],
            $($argument: $type),+
        ) $(-> $result)? {
            let batch = $crate::Batch {
                circuit_count,
                rows: ([a, b, c], row_count),
                inputs: (inputs, input_count),
                aux: (aux, aux_count),
                densities: (
                    [a_aux_bitmap, b_input_bitmap, b_aux_bitmap],
                    [a_aux_set, b_input_set, b_aux_set],
                ),
            };
            let $assignments = &batch.assignments();
            $body
        }
    };
}

/// Witnesses of one circuit: a pointer for each, and shared sizes.
pub struct Batch<'a, Scalar, Word> {
    pub circuit_count: usize,
    /// a, b and c, and the number of rows.
    pub rows: ([&'a [*const Scalar]; 3], usize),
    /// The inputs, and how many a witness has.
    pub inputs: (&'a [*const Scalar], usize),
    /// The aux values, and how many a witness has.
    pub aux: (&'a [*const Scalar], usize),
    /// The bitmaps a_aux, b_input and b_aux, and the set bits of each.
    pub densities: ([&'a [Word]; 3], [usize; 3]),
}

impl<Scalar, Word> Batch<'_, Scalar, Word> {
    /// Panics if a slice is of the wrong length.
    pub fn assignments(&self) -> Vec<Assignment<Scalar>> {
        let ([a, b, c], row_count) = self.rows;
        let (inputs, input_count) = self.inputs;
        let (aux, aux_count) = self.aux;
        let ([a_aux, b_input, b_aux], [a_aux_set, b_input_set, b_aux_set]) = self.densities;

        for (name, pointers) in [
            ("a", a),
            ("b", b),
            ("c", c),
            ("inputs", inputs),
            ("aux", aux),
        ] {
            check_one_per_circuit(name, pointers, self.circuit_count);
        }
        let a_aux_density = checked_bitmap("a_aux", a_aux, aux_count);
        let b_inp_density = checked_bitmap("b_input", b_input, input_count);
        let b_aux_density = checked_bitmap("b_aux", b_aux, aux_count);

        (0..self.circuit_count)
            .map(|circuit| Assignment {
                a_aux_density,
                a_aux_bit_len: aux_count,
                a_aux_popcount: a_aux_set,
                b_inp_density,
                b_inp_bit_len: input_count,
                b_inp_popcount: b_input_set,
                b_aux_density,
                b_aux_bit_len: aux_count,
                b_aux_popcount: b_aux_set,
                a: a[circuit],
                b: b[circuit],
                c: c[circuit],
                abc_size: row_count,
                inp_assignment_data: inputs[circuit],
                inp_assignment_size: input_count,
                aux_assignment_data: aux[circuit],
                aux_assignment_size: aux_count,
            })
            .collect()
    }
}

fn checked_bitmap<Word>(name: &str, words: &[Word], variable_count: usize) -> *const usize {
    check_layout::<Word>("bitmap word", size_of::<u64>());
    let bits = 8 * size_of_val(words);
    if bits < variable_count {
        panic_with(format!(
            "the {name} bitmap has {bits} bits for {variable_count} variables"
        ));
    }
    words.as_ptr().cast()
}
