//! All that one witness is made from, in a form that any process can be sent.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::fault::{refuse_any, Fault};
use crate::kinds::{porep, post, snap_deals};
use crate::witness::{assemble, find_faults, Section, Witness};

/// Its paths have the right shapes and positions. Whether they hash to their roots is not known.
#[derive(Serialize, Deserialize)]
pub enum Partition {
    Porep(porep::Partition),
    Post(post::Partition),
    SnapDeals(snap_deals::Partition),
}

impl Partition {
    /// Refuses paths that do not hash to their roots.
    pub fn witness(&self) -> Result<Witness> {
        let made = assemble(self.lay_out());
        let (witness, faults) = made.context("there is no memory for the witness")?;
        refuse_any(&faults)?;
        Ok(witness)
    }

    fn lay_out(&self) -> Vec<Section> {
        match self {
            Self::Porep(partition) => partition.lay_out(),
            Self::Post(partition) => partition.lay_out(),
            Self::SnapDeals(partition) => partition.lay_out(),
        }
    }
}

/// Refuses what `witness` would refuse for any of them.
pub fn hash_paths(partitions: &[Partition]) -> Result<()> {
    refuse_any(&faults_of(partitions))
}

pub(crate) fn faults_of(partitions: &[Partition]) -> Vec<Fault> {
    let each = partitions.iter().map(|each| find_faults(each.lay_out()));
    each.flatten().collect()
}
