//! The variables of neptune's Poseidon gadget, for several hashes at once.

#[cfg(target_arch = "x86_64")]
mod ifma;
mod lanes;
mod permutation;
mod portable;

use std::sync::OnceLock;

use blstrs::Scalar;
use filecoin_hashers::{POSEIDON_CONSTANTS_11, POSEIDON_CONSTANTS_2, POSEIDON_CONSTANTS_8};
use neptune::poseidon::PoseidonConstants;
use neptune::Arity;
use storage_proofs_update::constants::POSEIDON_CONSTANTS_GEN_RANDOMNESS;

use permutation::Permutation;

/// Is given a hash's index and its variables, of which the last is the digest.
type Receiver<'a> = &'a mut dyn FnMut(usize, &[Scalar]);

/// A permutation, whatever its lanes.
trait Tracer: Send + Sync {
    fn variable_count(&self) -> usize;
    fn trace_each(&self, operands: &[Scalar], room: &mut Vec<Scalar>, receive: Receiver);
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hash {
    Of2,
    Of8,
    Of11,
    /// SnapDeals' hash of two, which has a domain tag of its own.
    Randomness,
}

impl Hash {
    pub fn of_column(layers: usize) -> Self {
        if layers == 2 {
            Self::Of2
        } else {
            Self::Of11
        }
    }

    pub fn arity(self) -> usize {
        match self {
            Self::Of2 | Self::Randomness => 2,
            Self::Of8 => 8,
            Self::Of11 => 11,
        }
    }

    pub fn variable_count(self) -> usize {
        self.tracer().variable_count()
    }

    /// `operands` has those of one hash after another. `room` is only kept between calls.
    pub fn trace_each(self, operands: &[Scalar], room: &mut Vec<Scalar>, receive: Receiver) {
        self.tracer().trace_each(operands, room, receive);
    }

    /// For the few digests that a layout depends on.
    pub fn digest(self, operands: &[Scalar]) -> Scalar {
        let mut digest = Scalar::default();
        self.trace_each(operands, &mut vec![], &mut |_, trace| {
            digest = trace[trace.len() - 1]
        });
        digest
    }

    fn tracer(self) -> &'static dyn Tracer {
        static TRACERS: [OnceLock<Box<dyn Tracer>>; 4] = [const { OnceLock::new() }; 4];
        &**TRACERS[self as usize].get_or_init(|| match self {
            Self::Of2 => fastest(&POSEIDON_CONSTANTS_2),
            Self::Of8 => fastest(&POSEIDON_CONSTANTS_8),
            Self::Of11 => fastest(&POSEIDON_CONSTANTS_11),
            Self::Randomness => fastest(&POSEIDON_CONSTANTS_GEN_RANDOMNESS),
        })
    }
}

fn fastest<A: Arity<Scalar>>(constants: &PoseidonConstants<Scalar, A>) -> Box<dyn Tracer> {
    #[cfg(target_arch = "x86_64")]
    if let Some(lanes) = ifma::Ifma::detect() {
        return Box::new(Permutation::new(lanes, constants));
    }
    Box::new(Permutation::new(portable::Portable, constants))
}
