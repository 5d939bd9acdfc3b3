//! The values of Filecoin's circuits, in the order in which the published gadgets allocate them.
//!
//! Nothing here knows a constraint. The prover checks each recorded row against these values, so
//! a mistake gives an error and never a proof. The tests compare them with the published circuits'.

mod bitmap;
mod mapping;
mod merkle;
mod poseidon;
mod section;
mod sha256;
mod shared;

use std::io;

use rayon::prelude::*;

use crate::fault::Fault;

pub use merkle::Layout;
pub use poseidon::Hash;
pub use section::{Section, Value};
pub use sha256::Word;
pub use shared::Witness;

/// Hashes every path, and keeps no value.
pub fn find_faults(sections: Vec<Section>) -> Vec<Fault> {
    let sections = sections.into_par_iter();
    sections.flat_map_iter(|each| each.evaluate(None)).collect()
}

/// The witness satisfies its circuit only if there is no fault.
pub fn assemble(sections: Vec<Section>) -> io::Result<(Witness, Vec<Fault>)> {
    let total = |count: fn(&Section) -> usize| sections.iter().map(count).sum::<usize>();
    let mut witness = Witness::new(shared::Counts {
        inputs: 1 + total(|each| each.inputs.len()),
        aux: total(|each| each.ones.length()),
        others: total(|each| each.other_count),
    })?;
    let arrays = witness.arrays();
    let inputs = sections.iter().flat_map(|each| each.inputs.clone());
    for (target, input) in arrays
        .inputs
        .iter_mut()
        .zip([1.into()].into_iter().chain(inputs))
    {
        *target = input;
    }

    let (mut bits_before, mut rest, mut shares) = (0, arrays.other_values, vec![]);
    for section in sections {
        let (values, start) = (rest.split_off_mut(..section.other_count), bits_before);
        bits_before += section.ones.length();
        shares.push((section, start, values.expect("all were counted")));
    }
    let faults =
        shares
            .into_par_iter()
            .with_max_len(1)
            .flat_map_iter(|(section, start, values)| {
                section.ones.paste(arrays.ones, start);
                section.others.paste(arrays.others, start);
                section.evaluate(Some(values))
            });
    let faults = faults.collect();
    Ok((witness, faults))
}
