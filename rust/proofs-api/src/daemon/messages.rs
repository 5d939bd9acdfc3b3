//! The fields of pysupraseal/_daemon/proving.proto that this crate uses. Their numbers can never
//! change, and declaring them here spares the build protoc.

use prost::bytes::Bytes;
use prost::Message;

pub const COMPLETED: i32 = 1;

/// A clone shares the payload.
#[derive(Clone, Message)]
pub struct SubmitProofRequest {
    #[prost(int32, tag = "2")]
    pub proof_kind: i32,
    #[prost(uint64, tag = "4")]
    pub registered_proof: u64,
    #[prost(bytes = "bytes", tag = "10")]
    pub vanilla_proof: Bytes,
    #[prost(bytes = "bytes", repeated, tag = "11")]
    pub vanilla_proofs: Vec<Bytes>,
    #[prost(uint64, tag = "20")]
    pub sector_number: u64,
    #[prost(uint64, tag = "21")]
    pub miner_id: u64,
    #[prost(bytes = "vec", tag = "22")]
    pub randomness: Vec<u8>,
    #[prost(uint32, tag = "23")]
    pub partition_index: u32,
    #[prost(bytes = "vec", tag = "30")]
    pub comm_r_old: Vec<u8>,
    #[prost(bytes = "vec", tag = "31")]
    pub comm_r_new: Vec<u8>,
    #[prost(bytes = "vec", tag = "32")]
    pub comm_d_new: Vec<u8>,
}

#[derive(Message)]
pub struct AwaitProofResponse {
    #[prost(string, tag = "1")]
    pub job_id: String,
    #[prost(int32, tag = "2")]
    pub status: i32,
    #[prost(bytes = "vec", tag = "3")]
    pub proof: Vec<u8>,
    #[prost(string, tag = "4")]
    pub error_message: String,
    #[prost(uint64, tag = "14")]
    pub total_ms: u64,
}

#[derive(Message)]
pub struct ProveRequest {
    #[prost(message, optional, tag = "1")]
    pub submit: Option<SubmitProofRequest>,
}

#[derive(Message)]
pub struct ProveResponse {
    #[prost(message, optional, tag = "1")]
    pub result: Option<AwaitProofResponse>,
}
