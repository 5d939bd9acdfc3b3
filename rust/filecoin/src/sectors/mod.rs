//! Sectors of random data and their vanilla proofs, for samples, benchmarks and tests.
//!
//! Filecoin's published crates seal those of 2 KiB. Larger ones are sparse.

mod sealed;
pub mod sparse;

use filecoin_proofs::{DefaultTreeHasher, MerkleTreeTrait};

pub use crate::by_shape;
pub use sealed::{porep_config, Sealed, Staged, Tree, PROVER, SEED, TICKET};

/// The trees R and C of some size of sector.
pub trait Shape: 'static + MerkleTreeTrait<Hasher = DefaultTreeHasher> {}
impl<Tree: 'static + MerkleTreeTrait<Hasher = DefaultTreeHasher>> Shape for Tree {}

/// Calls `function::<Tree>(arguments)` with the shape of a sector of the network. filecoin-proofs'
/// `with_shape` also compiles it for the shapes that only its tests have.
#[macro_export]
macro_rules! by_shape {
    ($sector_size:expr, $function:ident, $($argument:expr),*) => {
        match $sector_size {
            filecoin_proofs::SECTOR_SIZE_64_GIB => $function::<filecoin_proofs::SectorShape64GiB>($($argument),*),
            filecoin_proofs::SECTOR_SIZE_32_GIB => $function::<filecoin_proofs::SectorShape32GiB>($($argument),*),
            // 8 MiB and 512 MiB have this shape too.
            _ => $function::<filecoin_proofs::SectorShape2KiB>($($argument),*),
        }
    };
}
