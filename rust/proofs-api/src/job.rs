//! What the daemon is asked to prove.

use std::fmt;

use anyhow::{ensure, Result};
use filecoin_proofs::SINGLE_PARTITION_PROOF_LEN;
use published::ProverId;

use crate::daemon::SubmitProofRequest;

/// Numbered as the protocol's ProofKind.
#[derive(Clone, Copy)]
pub enum Kind {
    Porep = 1,
    SnapDeals = 2,
    WindowPost = 3,
    WinningPost = 4,
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Porep => "PoRep",
            Self::SnapDeals => "SnapDeals proof",
            Self::WindowPost => "WindowPoSt",
            Self::WinningPost => "WinningPoSt",
        })
    }
}

pub struct Job {
    pub request: SubmitProofRequest,
    pub proof_bytes: usize,
}

impl Job {
    pub fn of_partitions(request: SubmitProofRequest, count: usize) -> Self {
        Self {
            request,
            proof_bytes: count * SINGLE_PARTITION_PROOF_LEN,
        }
    }

    /// Of partitions that SnarkPack aggregates, in one round for each halving of their number.
    pub fn of_aggregate(request: SubmitProofRequest, count: usize) -> Self {
        let (fixed_bytes, round_bytes) = (2260, 2976);
        Self {
            request,
            proof_bytes: fixed_bytes + round_bytes * count.next_power_of_two().ilog2() as usize,
        }
    }

    pub fn require_whole(&self, proof: &[u8]) -> Result<()> {
        let (found, needed) = (proof.len(), self.proof_bytes);
        ensure!(found == needed, "its proof has {found} bytes, not {needed}");
        Ok(())
    }
}

/// The protocol takes a miner's number, of which a prover id is the LEB128 form.
pub fn miner_id(prover_id: &ProverId) -> Result<u64> {
    let number = prost::encoding::decode_varint(&mut &prover_id[..]).unwrap_or_default();
    let mut spelled = ProverId::default();
    prost::encoding::encode_varint(number, &mut &mut spelled[..]);
    ensure!(
        spelled == *prover_id,
        "the prover id is not that of a miner's number"
    );
    Ok(number)
}
