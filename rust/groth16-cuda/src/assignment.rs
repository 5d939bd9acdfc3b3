//! The two forms in which callers describe synthesized circuits.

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

/// Witnesses of one circuit, as bellperson 0.26 passes them: a pointer for each, and shared sizes.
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

pub(crate) fn check_one_per_circuit<T>(name: &str, items: &[T], circuit_count: usize) {
    let length = items.len();
    assert!(
        length == circuit_count,
        "{name} has length {length}, but the number of circuits is {circuit_count}"
    );
}

/// The library reads `T` as `bytes` bytes of 64-bit words.
pub(crate) fn check_layout<T>(name: &str, bytes: usize) {
    let (size, alignment) = (size_of::<T>(), align_of::<T>());
    assert!(
        size == bytes && alignment >= align_of::<u64>(),
        "a {name} must be {bytes} bytes aligned to 8, but {} is {size} aligned to {alignment}",
        std::any::type_name::<T>()
    );
}

fn checked_bitmap<Word>(name: &str, words: &[Word], variable_count: usize) -> *const usize {
    check_layout::<Word>("bitmap word", size_of::<u64>());
    let bits = 8 * size_of_val(words);
    assert!(
        bits >= variable_count,
        "the {name} bitmap has {bits} bits for {variable_count} variables"
    );
    words.as_ptr().cast()
}
