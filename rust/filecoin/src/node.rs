//! A node of a Merkle tree, or any other 32 bytes that stand for a scalar.

use blstrs::Scalar;
use serde::{Deserialize, Serialize};

use crate::scalars::MODULUS;

/// As a request has it: lowest byte first, and perhaps not below the modulus.
pub type RawNode = [u8; 32];

/// A number below the modulus, lowest limb first, and not in Montgomery form.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Node([u64; 4]);

impl Node {
    /// The error reads on from the name of what has the bytes.
    pub fn new(raw: &RawNode) -> Result<Self, String> {
        let chunks = raw.as_chunks().0;
        let limbs: [u64; 4] = std::array::from_fn(|index| u64::from_le_bytes(chunks[index]));
        if limbs[3] < MODULUS[3] || Scalar::from_u64s_le(&limbs).is_some().into() {
            return Ok(Self(limbs));
        }
        Err(
            "has a number beyond the field's modulus: Filecoin's code could not process this"
                .into(),
        )
    }

    /// Of the lowest 254 bits.
    pub fn truncating([a, b, c, d]: [u64; 4]) -> Self {
        Self([a, b, c, d & u64::MAX >> 2])
    }

    pub fn limbs(self) -> [u64; 4] {
        self.0
    }
}

impl From<Node> for Scalar {
    fn from(node: Node) -> Self {
        Self::from_u64s_le(&node.0).expect("a node is below the modulus")
    }
}

impl From<Scalar> for Node {
    fn from(scalar: Scalar) -> Self {
        Self::new(&scalar.to_bytes_le()).expect("a scalar is below the modulus")
    }
}
