//! What every kind of proof offers, and the choice of kind and tree shape at run time.

mod porep;
mod post;
mod snap_deals;

use std::marker::PhantomData;

use anyhow::{Context, Result};
use bellperson::Circuit;
use blstrs::Scalar;
use filecoin_proofs::{
    DefaultTreeHasher, MerkleTreeTrait, SectorShape2KiB, SectorShape32GiB, SectorShape64GiB,
    SECTOR_SIZE_32_GIB, SECTOR_SIZE_64_GIB,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::packer::{self, Packed};
use crate::recorder::{self, Counts, Sink};
use crate::registry::{Kind, ProofType};

pub(crate) use porep::CommitPhase1;
pub use porep::{seal_type, Porep};
pub use post::Post;
pub use snap_deals::SnapDeals;

/// A request without its vanilla proofs. Each kind reads the fields that it has.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    pub prover_id: [u8; 32],
    pub sector_number: u64,
    pub randomness: [u8; 32],
    pub partition_index: u32,
    pub comm_r_old: [u8; 32],
    pub comm_r_new: [u8; 32],
    pub comm_d_new: [u8; 32],
}

/// A valid request, cut up so that any process can do any piece of it.
pub struct Checked {
    /// For `verify`.
    pub statement: Vec<u8>,
    /// Each is for `circuit`.
    pub partitions: Vec<Vec<u8>>,
}

pub trait Shape: 'static + MerkleTreeTrait<Hasher = DefaultTreeHasher> {}
impl<Tree: 'static + MerkleTreeTrait<Hasher = DefaultTreeHasher>> Shape for Tree {}

pub trait Scheme {
    type Circuit: Circuit<Scalar> + Send;

    /// The part of the parameter files' names between the version and the extension.
    fn identifier(proof_type: ProofType) -> Result<String>;
    fn blank(proof_type: ProofType) -> Result<Self::Circuit>;
    /// Parses and verifies the vanilla proofs.
    fn check(proof_type: ProofType, fields: &Fields, vanilla: &[Vec<u8>]) -> Result<Checked>;
    fn circuit(proof_type: ProofType, partition: &[u8]) -> Result<Self::Circuit>;
    /// Asks Filecoin's verifier, which reads the .vk file under FIL_PROOFS_PARAMETER_CACHE.
    fn verify(proof_type: ProofType, statement: &[u8], proof: &[u8]) -> Result<bool>;
}

/// A Scheme without its circuit's type.
pub trait Operations {
    fn identifier(&self) -> Result<String>;
    fn count(&self) -> Result<Counts>;
    fn record(&self, counts: Counts, sink: Sink) -> Result<()>;
    fn check(&self, fields: &Fields, vanilla: &[Vec<u8>]) -> Result<Checked>;
    fn witness(&self, partition: &[u8]) -> Result<Packed>;
    fn verify(&self, statement: &[u8], proof: &[u8]) -> Result<bool>;
}

struct Erased<S>(ProofType, PhantomData<S>);

impl<S: Scheme> Operations for Erased<S> {
    fn identifier(&self) -> Result<String> {
        S::identifier(self.0)
    }

    fn count(&self) -> Result<Counts> {
        Ok(recorder::count(S::blank(self.0)?)?)
    }

    fn record(&self, counts: Counts, sink: Sink) -> Result<()> {
        Ok(recorder::record(S::blank(self.0)?, counts, sink)?)
    }

    fn check(&self, fields: &Fields, vanilla: &[Vec<u8>]) -> Result<Checked> {
        S::check(self.0, fields, vanilla)
    }

    fn witness(&self, partition: &[u8]) -> Result<Packed> {
        Ok(packer::pack(S::circuit(self.0, partition)?)?)
    }

    fn verify(&self, statement: &[u8], proof: &[u8]) -> Result<bool> {
        S::verify(self.0, statement, proof)
    }
}

pub fn operations(proof_type: ProofType) -> Box<dyn Operations> {
    fn shaped<Tree: Shape>(proof_type: ProofType) -> Box<dyn Operations> {
        match proof_type.kind {
            Kind::Porep => Box::new(Erased::<Porep<Tree>>(proof_type, PhantomData)),
            Kind::SnapDeals => Box::new(Erased::<SnapDeals<Tree>>(proof_type, PhantomData)),
            Kind::WindowPost | Kind::WinningPost => {
                Box::new(Erased::<Post<Tree>>(proof_type, PhantomData))
            }
        }
    }
    match proof_type.sector_size() {
        SECTOR_SIZE_64_GIB => shaped::<SectorShape64GiB>(proof_type),
        SECTOR_SIZE_32_GIB => shaped::<SectorShape32GiB>(proof_type),
        _ => shaped::<SectorShape2KiB>(proof_type), // which 8 MiB and 512 MiB share
    }
}

fn decode_each<Proof: DeserializeOwned>(vanilla: &[Vec<u8>]) -> Result<Vec<Proof>> {
    let decode = |(index, bytes): (usize, &Vec<u8>)| {
        bincode::deserialize(bytes)
            .with_context(|| format!("vanilla proof {index} is malformed or cut short"))
    };
    vanilla.iter().enumerate().map(decode).collect()
}
