//! Whatever becomes of the daemon, a call ends with a proof or with the reason.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixListener;
use std::{env, thread};

use anyhow::{ensure, Result};
use pysupraseal_filecoin::sectors::PROVER;
use pysupraseal_proofs_api::post;

use crate::daemon::{wait_until, Daemon};
use crate::logged::{self, require_error, require_warning};
use crate::sector::{prove_window_post, prove_winning_post, RANDOMNESS, WINDOW};
use crate::Setup;

/// Makes a WindowPoSt, and does `meanwhile` once the daemon holds the job.
fn interrupted(
    setup: &Setup,
    daemon: &Daemon,
    meanwhile: impl FnOnce() -> Result<()>,
) -> Result<Result<()>> {
    daemon.hold()?;
    thread::scope(|scope| {
        let call = scope.spawn(|| prove_window_post(&setup.sectors));
        let done = daemon.wait_for_log("window-post: accepted");
        let done = done.and_then(|()| meanwhile());
        if done.is_err() {
            daemon.kill()?;
        }
        done.map(|()| call.join().expect("the call does not panic"))
    })
}

pub fn bad_settings(setup: &Setup) -> Result<()> {
    let prove = || prove_winning_post(&setup.sectors);
    require_error(prove(), "PYSUPRASEAL_DAEMON is not set")?;
    for address in ["cuzk.sock", "http://127.0.0.1:1", "two words:1"] {
        env::set_var("PYSUPRASEAL_DAEMON", address);
        require_error(prove(), "PYSUPRASEAL_DAEMON must be like")?;
    }
    for limit in ["0", "5s"] {
        env::set_var("PYSUPRASEAL_WINNING_POST_TIMEOUT", limit);
        require_error(prove(), "PYSUPRASEAL_WINNING_POST_TIMEOUT is")?;
    }
    env::set_var("PYSUPRASEAL_FALLBACK", "no");
    require_error(prove(), "give 0 or 1")
}

pub fn absent(setup: &Setup) -> Result<()> {
    let folder = tempfile::tempdir()?;
    env::set_var("PYSUPRASEAL_DAEMON", folder.path().join("sock"));
    require_error(prove_winning_post(&setup.sectors), "No such file")?;

    env::remove_var("PYSUPRASEAL_FALLBACK");
    prove_winning_post(&setup.sectors)?;
    require_warning("No such file")?;

    env::remove_var("PYSUPRASEAL_DAEMON");
    prove_winning_post(&setup.sectors)?;
    ensure!(logged::has("PYSUPRASEAL_DAEMON is not set"));
    Ok(())
}

pub fn killed(setup: &Setup) -> Result<()> {
    let daemon = Daemon::start(setup)?;
    env::remove_var("PYSUPRASEAL_FALLBACK");
    interrupted(setup, &daemon, || daemon.kill())??;
    require_warning("the connection broke")
}

/// Rust's own programs ignore SIGPIPE, but a host in C or Go may not.
pub fn broken_pipe(_: &Setup) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let listener = UnixListener::bind(folder.path().join("sock"))?;
    env::set_var("PYSUPRASEAL_DAEMON", folder.path().join("sock"));
    // SAFETY: neither action is a handler.
    let previous = unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let server = thread::spawn(move || -> Result<_> {
        let (mut stream, _) = listener.accept()?;
        stream.read_exact(&mut [0])?;
        stream.shutdown(Shutdown::Read)?;
        // The client must acknowledge this SETTINGS frame.
        stream.write_all(&[0, 0, 0, 4, 0, 0, 0, 0, 0])?;
        Ok(stream)
    });
    let payload = [vec![0; 1 << 20]];
    let result = post::generate_window_post_with_vanilla(WINDOW, &RANDOMNESS, PROVER, &payload);
    // The client may have left before the frame was sent.
    drop(server.join());
    // SAFETY: as above.
    unsafe { libc::signal(libc::SIGPIPE, previous) };
    require_error(result, "no WindowPoSt from pysupraseal")
}

pub fn stuck(setup: &Setup) -> Result<()> {
    let daemon = Daemon::start(setup)?;
    env::set_var("PYSUPRASEAL_WINDOW_POST_TIMEOUT", "4");
    let result = interrupted(setup, &daemon, || Ok(()))?;
    require_error(result, "did not finish within 4s")?;
    daemon.wait_for_log("its last client has left")?;

    daemon.signal(libc::SIGSTOP);
    require_error(prove_window_post(&setup.sectors), "silent for 2s")
}

pub fn draining(setup: &Setup) -> Result<()> {
    let daemon = Daemon::start(setup)?;
    env::remove_var("PYSUPRASEAL_FALLBACK");
    interrupted(setup, &daemon, || {
        daemon.signal(libc::SIGTERM);
        daemon.wait_for_log("draining 1 jobs")?;
        prove_window_post(&setup.sectors)?;
        require_warning("shutting down")?;
        daemon.release()
    })??;
    ensure!(
        logged::has("pysupraseal proved job"),
        "the first job fell back"
    );
    Ok(())
}

pub fn full_queue(setup: &Setup) -> Result<()> {
    let daemon = Daemon::start(setup)?;
    interrupted(setup, &daemon, || {
        thread::scope(|scope| {
            let second = scope.spawn(|| prove_window_post(&setup.sectors));
            let has_waited = || Ok(logged::has("the queue is full") || second.is_finished());
            let waited = wait_until("the second call waits", has_waited);
            daemon.release()?;
            waited.and(second.join().expect("the call does not panic"))
        })
    })??;
    daemon.require_completed("window_post", 2)
}
