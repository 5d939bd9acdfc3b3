//! Sectors of random data in temporary folders. rust/peer compiles this module too.

mod vanilla;

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::Result;
use filecoin_proofs::{
    add_piece, seal_pre_commit_phase1, seal_pre_commit_phase2, PieceInfo, PoRepConfig, ProverId,
    SealPreCommitOutput, Ticket, SECTOR_SIZE_2_KIB,
};
use storage_proofs_core::api_version::ApiVersion;
use storage_proofs_core::sector::SectorId;
use tempfile::TempDir;

pub type Tree = filecoin_proofs::SectorShape2KiB;

/// Miner 1000, as LEB128.
pub const PROVER: ProverId = {
    let mut id = [0; 32];
    (id[0], id[1]) = (0xe8, 0x07);
    id
};
pub const TICKET: Ticket = [2; 32];
pub const SEED: Ticket = [3; 32];

/// The network's StackedDrg2KiBV1_1.
pub fn porep_config() -> PoRepConfig {
    let mut porep_id = [0; 32];
    porep_id[0] = 5;
    PoRepConfig::new_groth16(SECTOR_SIZE_2_KIB, porep_id, ApiVersion::V1_1_0)
}

/// One piece of data, with room for its replica and the replica's trees.
pub struct Staged {
    pub data: PathBuf,
    pub replica: PathBuf,
    pub cache: PathBuf,
    pub pieces: [PieceInfo; 1],
    _folder: TempDir,
}

impl Staged {
    pub fn random() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let [data, replica, cache] =
            ["data", "replica", "cache"].map(|name| folder.path().join(name));
        fs::create_dir(&cache)?;
        File::create(&replica)?.set_len(SECTOR_SIZE_2_KIB)?;

        let size = porep_config().unpadded_bytes_amount();
        let bytes: Vec<u8> = (0..size.0).map(|_| rand::random()).collect();
        let (piece, _) = add_piece(&bytes[..], File::create(&data)?, size, &[])?;
        Ok(Self {
            data,
            replica,
            cache,
            pieces: [piece],
            _folder: folder,
        })
    }
}

pub struct Sealed {
    pub id: SectorId,
    pub files: Staged,
    pub commitments: SealPreCommitOutput,
}

impl Sealed {
    pub fn random(number: u64) -> Result<Self> {
        Self::random_with(&porep_config(), number)
    }

    pub fn random_with(config: &PoRepConfig, number: u64) -> Result<Self> {
        let (id, files) = (SectorId::from(number), Staged::random()?);
        let Staged {
            data,
            replica,
            cache,
            pieces,
            ..
        } = &files;
        let labels = seal_pre_commit_phase1::<_, _, _, Tree>(
            config, cache, data, replica, PROVER, id, TICKET, pieces,
        )?;
        let commitments = seal_pre_commit_phase2(config, labels, cache, replica)?;
        Ok(Self {
            id,
            files,
            commitments,
        })
    }
}
