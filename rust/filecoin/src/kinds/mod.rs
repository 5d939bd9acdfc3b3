//! What every kind of proof offers, and the choice of kind and tree shape at run time.

pub(crate) mod porep;
pub(crate) mod post;
pub(crate) mod snap_deals;

use std::marker::PhantomData;

use anyhow::{Context, Result};
use bellperson::Circuit;
use blstrs::Scalar;
use serde::{Deserialize, Serialize};

use crate::challenges::Draw;
use crate::partition::Partition;
use crate::recorder::{self, Counts, Sink};
use crate::registry::{Kind, ProofType};
use crate::sectors::{by_shape, Shape};
use crate::verifier::Statement;

/// A request without its vanilla proofs. Each kind reads the fields that it has.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// A PoRep names its own.
    pub registered_proof: Option<u64>,
    pub prover_id: [u8; 32],
    /// Overrides the one that a PoRep names.
    pub sector_number: Option<u64>,
    pub randomness: [u8; 32],
    pub partition_index: u32,
    pub comm_r_old: [u8; 32],
    pub comm_r_new: [u8; 32],
    pub comm_d_new: [u8; 32],
}

/// A request, cut up so that any process can do any piece of it.
pub struct Split {
    pub proof_type: ProofType,
    pub statement: Statement,
    pub partitions: Vec<Partition>,
}

/// Checks all about the vanilla proofs that needs no path to be hashed.
pub fn split(kind: Kind, fields: &Fields, mut vanilla: Vec<Vec<u8>>, draw: Draw) -> Result<Split> {
    let stated = || ProofType::new(kind, fields.registered_proof.context("it has no type")?);
    match kind {
        Kind::Porep => porep::split(fields, vanilla.swap_remove(0), draw),
        Kind::SnapDeals => snap_deals::split(stated()?, fields, &vanilla),
        Kind::WindowPost | Kind::WinningPost => post::split(stated()?, fields, &vanilla),
    }
}

/// A circuit of Filecoin's crates, for one shape of tree.
trait Published {
    /// The part of the parameter files' names between the version and the extension.
    fn identifier(proof_type: ProofType) -> Result<String>;
    fn blank(proof_type: ProofType) -> Result<impl Circuit<Scalar> + Send>;
}

/// A published circuit without its type.
pub trait Constraints {
    fn identifier(&self) -> Result<String>;
    fn count(&self) -> Result<Counts>;
    fn record(&self, counts: Counts, sink: Sink) -> Result<()>;
}

struct Erased<P>(ProofType, PhantomData<P>);

impl<P: Published> Constraints for Erased<P> {
    fn identifier(&self) -> Result<String> {
        P::identifier(self.0)
    }

    fn count(&self) -> Result<Counts> {
        Ok(recorder::count(P::blank(self.0)?)?)
    }

    fn record(&self, counts: Counts, sink: Sink) -> Result<()> {
        Ok(recorder::record(P::blank(self.0)?, counts, sink)?)
    }
}

pub fn constraints(proof_type: ProofType) -> Box<dyn Constraints> {
    fn erased<P: Published + 'static>(proof_type: ProofType) -> Box<dyn Constraints> {
        Box::new(Erased::<P>(proof_type, PhantomData))
    }
    fn shaped<Tree: Shape>(proof_type: ProofType) -> Box<dyn Constraints> {
        match proof_type.kind {
            Kind::Porep => erased::<porep::Porep<Tree>>(proof_type),
            Kind::SnapDeals => erased::<snap_deals::SnapDeals<Tree>>(proof_type),
            Kind::WindowPost | Kind::WinningPost => erased::<post::Post<Tree>>(proof_type),
        }
    }
    by_shape!(proof_type.sector_size(), shaped, proof_type)
}
