//! The values of storage-proofs-post's FallbackPoStCircuit.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::fault::Fault;
use crate::node::Node;
use crate::path::Path;
use crate::witness::{Hash, Layout, Section};

/// Fills the vector lanes, whatever the number of paths in a slot.
const SLOTS_PER_SECTION: usize = 8;

/// A slot is the circuit's room for a sector. A sector with more paths takes several.
#[derive(Serialize, Deserialize)]
pub struct Partition {
    pub sectors: Vec<Sector>,
    pub slot_count: usize,
    pub paths_per_slot: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Sector {
    /// Of its vanilla proof in the request.
    pub index: usize,
    pub number: u64,
    pub comm_r: Node,
    pub comm_c: Node,
    pub comm_r_last: Node,
    pub paths: Vec<Path>,
}

pub fn fault(index: usize, sector: u64, cause: &str) -> Fault {
    Fault {
        sector: Some(sector),
        reason: format!("vanilla proof {index}: {cause}"),
    }
}

impl Partition {
    pub fn lay_out(&self) -> Vec<Section> {
        let slots = self.sectors.iter().flat_map(|sector| {
            let firsts = (0..sector.paths.len()).step_by(self.paths_per_slot);
            firsts.map(move |first| (sector, first..first + self.paths_per_slot))
        });
        let mut slots: Vec<_> = slots.collect();
        if let Some(last) = slots.last() {
            slots.resize(self.slot_count, last.clone());
        }
        let sections = slots.par_chunks(SLOTS_PER_SECTION).map(|slots| {
            let mut section = Section::default();
            for (sector, paths) in slots {
                sector.push_slot(&mut section, paths.clone());
            }
            section
        });
        sections.collect()
    }
}

impl Sector {
    fn push_slot(&self, section: &mut Section, paths: std::ops::Range<usize>) {
        let fault = |cause: &str| fault(self.index, self.number, cause);
        let (comm_r_last, comm_c) = (section.push(self.comm_r_last), section.push(self.comm_c));
        section.push_public(self.comm_r);
        let comm_r = section.push_hash(Hash::Of2, &[comm_c, comm_r_last]);
        section.claim(
            comm_r,
            self.comm_r,
            fault("its comm_r is not the hash of comm_c and comm_r_last"),
        );
        for number in paths {
            let path = &self.paths[number];
            let leaf = section.push(path.leaf);
            let root = section.push_poseidon_path(leaf, path, Layout::ByLevel);
            let cause = format!("its path {number} does not lead to comm_r_last");
            section.claim(root, self.comm_r_last, fault(&cause));
        }
    }
}
