//! One gRPC connection to the daemon.

use std::time::Duration;

use anyhow::{anyhow, Context, Result};
use prost::Message;
use tokio::time::{sleep, timeout};
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Status};
use tonic_prost::ProstCodec;

use super::messages::{ProveRequest, ProveResponse, SubmitProofRequest};
use crate::settings::DAEMON;

pub struct Connection(Channel);

impl Connection {
    pub async fn open(address: &str, patience: Duration) -> Result<Self> {
        let endpoint = endpoint(address).with_context(|| {
            format!("{DAEMON} must be like unix:///run/curio/cuzk.sock or 127.0.0.1:9820")
        })?;
        match timeout(patience, endpoint.connect()).await {
            Ok(Ok(channel)) => Ok(Self(channel)),
            Ok(Err(error)) => Err(anyhow!("cannot connect: {}", anyhow!(error).root_cause())),
            Err(_) => Err(anyhow!("cannot connect within {patience:?}")),
        }
    }

    pub async fn prove(&self, request: SubmitProofRequest) -> Result<ProveResponse, Status> {
        let submit = Some(request);
        self.call("/cuzk.v1.ProvingEngine/Prove", ProveRequest { submit })
            .await
    }

    /// A frozen daemon or a lost machine closes no socket. HTTP/2's pings cannot find that out,
    /// since a gRPC server drops a client that sends them often.
    pub async fn until_silent_for(&self, silence: Duration) {
        let check = || self.call::<(), ()>("/grpc.health.v1.Health/Check", ());
        while timeout(silence, check()).await.is_ok() {
            sleep(silence / 10).await;
        }
    }

    async fn call<Asked, Reply>(&self, method: &'static str, asked: Asked) -> Result<Reply, Status>
    where
        Asked: Message + 'static,
        Reply: Message + Default + 'static,
    {
        let mut client = Grpc::new(self.0.clone());
        let ready = client.ready().await;
        ready.map_err(|error| Status::from_error(error.into()))?;
        let path = method.try_into().expect("a method's name is a path");
        let reply = client.unary(Request::new(asked), path, ProstCodec::default());
        Ok(reply.await?.into_inner())
    }
}

/// Takes what the daemon's `listen` takes.
fn endpoint(address: &str) -> Option<Endpoint> {
    if address.starts_with("unix:") {
        return Endpoint::from_shared(address.to_owned()).ok();
    }
    if address.starts_with('/') {
        return Endpoint::from_shared(format!("unix://{address}")).ok();
    }
    let endpoint = Endpoint::from_shared(format!("http://{address}")).ok()?;
    (endpoint.uri().port().is_some() && !address.contains('/')).then_some(endpoint)
}
