//! The network's numbers for its proof types: five sector sizes for each variant, in order.

use anyhow::{ensure, Context, Result};
use filecoin_proofs::{
    PoRepConfig, PoStConfig, PoStType, WINDOW_POST_CHALLENGE_COUNT, WINDOW_POST_SECTOR_COUNT,
    WINNING_POST_CHALLENGE_COUNT, WINNING_POST_SECTOR_COUNT,
};
use serde::{Deserialize, Serialize};
use storage_proofs_core::api_version::{ApiFeature, ApiVersion};
use storage_proofs_core::util::NODE_SIZE;

const SIZES: [(u64, &str); 5] = [
    (2 << 10, "2KiB"),
    (8 << 20, "8MiB"),
    (512 << 20, "512MiB"),
    (32 << 30, "32GiB"),
    (64 << 30, "64GiB"),
];
const SEAL_VARIANTS: [&str; 4] = [
    "V1",
    "V1_1",
    "V1_1_Feat_SyntheticPoRep",
    "V1_2_Feat_NonInteractivePoRep",
];
const NON_INTERACTIVE: usize = 3;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Porep,
    SnapDeals,
    WindowPost,
    WinningPost,
}

#[derive(Clone, Copy)]
pub struct ProofType {
    pub kind: Kind,
    number: u64,
}

impl ProofType {
    pub fn new(kind: Kind, number: u64) -> Result<Self> {
        let (name, numbers) = match kind {
            Kind::Porep => ("PoRep", 0..=19),
            Kind::SnapDeals => ("SnapDeals", 0..=4),
            Kind::WindowPost => ("WindowPoSt", 5..=14),
            Kind::WinningPost => ("WinningPoSt", 0..=4),
        };
        ensure!(
            numbers.contains(&number),
            "registered_proof is {number}, and {name} has {} to {}",
            numbers.start(),
            numbers.end()
        );
        Ok(Self { kind, number })
    }

    /// The oldest variant. All those of a size have one circuit.
    pub fn of_size(kind: Kind, sector_size: u64) -> Result<Self> {
        let index = SIZES.iter().position(|&(size, _)| size == sector_size);
        let index = index.with_context(|| format!("no sector has {sector_size} bytes"))?;
        let first = if kind == Kind::WindowPost {
            SIZES.len()
        } else {
            0
        };
        Self::new(kind, (first + index) as u64)
    }

    pub(crate) fn of_seal_name(name: &str) -> Result<Self> {
        let mut numbers = 0..(SIZES.len() * SEAL_VARIANTS.len()) as u64;
        let kind = Kind::Porep;
        let number = numbers.find(|&number| Self { kind, number }.seal_name() == name);
        Self::new(
            kind,
            number.with_context(|| {
                format!("registered_proof is \"{name:.80}\", which is no seal proof")
            })?,
        )
    }

    pub(crate) fn seal_name(self) -> String {
        format!(
            "StackedDrg{}{}",
            self.size().1,
            SEAL_VARIANTS[self.variant()]
        )
    }

    /// What a commit-phase-1 output files its vanilla proofs under, whatever its variant.
    pub(crate) fn shape_name(self) -> String {
        format!("StackedDrg{}V1", self.size().1)
    }

    /// Whether its partitions' proofs are aggregated into one. No other kind has a fourth variant.
    pub fn is_non_interactive(self) -> bool {
        self.variant() == NON_INTERACTIVE
    }

    pub fn sector_size(self) -> u64 {
        self.size().0
    }

    /// The logarithm of a sector's number of nodes.
    pub(crate) fn tree_height(self) -> u32 {
        (self.sector_size() / NODE_SIZE as u64).ilog2()
    }

    fn size(self) -> (u64, &'static str) {
        SIZES[self.number as usize % SIZES.len()]
    }

    fn variant(self) -> usize {
        self.number as usize / SIZES.len()
    }

    pub fn porep_config(self) -> Result<PoRepConfig> {
        let mut id = [0; 32];
        id[..8].copy_from_slice(&self.number.to_le_bytes());
        let (version, features) = match (self.kind, self.variant()) {
            (Kind::Porep, 0) => (ApiVersion::V1_0_0, vec![]),
            (Kind::Porep, 2) => (ApiVersion::V1_2_0, vec![ApiFeature::SyntheticPoRep]),
            (Kind::Porep, NON_INTERACTIVE) => {
                (ApiVersion::V1_2_0, vec![ApiFeature::NonInteractivePoRep])
            }
            _ => (ApiVersion::V1_1_0, vec![]),
        };
        PoRepConfig::new_groth16_with_features(self.sector_size(), id, version, features)
    }

    pub fn post_config(self) -> PoStConfig {
        let (typ, sector_count, challenge_count) = if self.kind == Kind::WinningPost {
            (
                PoStType::Winning,
                WINNING_POST_SECTOR_COUNT,
                WINNING_POST_CHALLENGE_COUNT,
            )
        } else {
            let counts = WINDOW_POST_SECTOR_COUNT.read().expect("nothing writes it");
            (
                PoStType::Window,
                counts[&self.sector_size()],
                WINDOW_POST_CHALLENGE_COUNT,
            )
        };
        PoStConfig {
            sector_size: self.sector_size().into(),
            challenge_count,
            sector_count,
            typ,
            priority: false,
            api_version: if self.variant() == 2 {
                ApiVersion::V1_2_0
            } else {
                ApiVersion::V1_0_0
            },
        }
    }
}
