//! Has the daemon prove some jobs, and returns within a time limit whatever becomes of it.

mod connection;
mod messages;

use std::mem::MaybeUninit;
use std::time::Duration;
use std::{ptr, thread};

use anyhow::{anyhow, bail, ensure, Context, Result};
use tokio::time::{sleep, timeout};
use tonic::{Code, Status};

use crate::job::Job;
use connection::Connection;
pub use messages::SubmitProofRequest;
use messages::{AwaitProofResponse, COMPLETED};

const LONGEST_SILENCE: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// Each try sends the payload again.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// On a thread of its own, since the caller's may already run tokio, and its signal mask is not ours.
pub fn prove(address: &str, limit: Duration, jobs: Vec<Job>) -> Result<Vec<u8>> {
    let work = || {
        block_sigpipe();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let proof = runtime.block_on(prove_in_time(address, limit, jobs));
        // This disconnects, which cancels an unfinished job. A drop would wait for a name lookup.
        runtime.shutdown_background();
        proof
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, work)?;
        thread.join().map_err(|_| anyhow!("the client panicked"))?
    })
}

/// A write to a daemon that has died raises it, and it would end a host in Go or C.
fn block_sigpipe() {
    let mut signals = MaybeUninit::uninit();
    // SAFETY: sigemptyset initialises the set, and only this thread's mask changes.
    unsafe {
        libc::sigemptyset(signals.as_mut_ptr());
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), ptr::null_mut());
    }
}

async fn prove_in_time(address: &str, limit: Duration, jobs: Vec<Job>) -> Result<Vec<u8>> {
    let silence = LONGEST_SILENCE.min(limit / 2);
    let connection = Connection::open(address, silence).await?;
    let prove_all = async {
        let mut proof = vec![];
        for job in &jobs {
            proof.extend(prove_one(&connection, job).await?);
        }
        Ok(proof)
    };
    tokio::select! {
        biased;
        proof = timeout(limit, prove_all) => {
            proof.map_err(|_| anyhow!("it did not finish within {limit:?}"))?
        }
        () = connection.until_silent_for(silence) => bail!("it has been silent for {silence:?}"),
    }
}

async fn prove_one(connection: &Connection, job: &Job) -> Result<Vec<u8>> {
    let result = wait_for_room(connection, &job.request).await?;
    let (id, reason) = (&result.job_id, &result.error_message);
    ensure!(result.status == COMPLETED, "job {id} ended: {reason}");
    job.require_whole(&result.proof)?;
    log::info!("pysupraseal proved job {id} in {} ms", result.total_ms);
    Ok(result.proof)
}

async fn wait_for_room(
    connection: &Connection,
    request: &SubmitProofRequest,
) -> Result<AwaitProofResponse> {
    let mut pause = FIRST_PAUSE;
    loop {
        match connection.prove(request.clone()).await {
            Ok(reply) => return reply.result.context("its reply has no result"),
            Err(status) if is_full_queue(&status) => {
                if pause == FIRST_PAUSE {
                    log::info!("waiting for pysupraseal, as {}", status.message());
                }
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(2 * pause);
            }
            Err(status) => match std::error::Error::source(&status) {
                Some(_) => bail!("the connection broke: {}", anyhow!(status).root_cause()),
                None => bail!("the call failed: {}", status.message()),
            },
        }
    }
}

/// A message that is too large has the same code, and no wait would help it.
fn is_full_queue(status: &Status) -> bool {
    status.code() == Code::ResourceExhausted && status.message().starts_with("the queue is full")
}
