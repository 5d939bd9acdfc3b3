//! A real daemon on a Unix socket, whose jobs can be held in the middle.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{ensure, Context, Result};
use tempfile::TempDir;

use crate::{device, Setup};

const PATIENCE: Duration = Duration::from_secs(300);

pub fn wait_until(what: &str, mut is_so: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !is_so()? {
        ensure!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

pub struct Daemon {
    process: Child,
    folder: TempDir,
}

impl Daemon {
    /// It takes one job of a kind at a time, and PYSUPRASEAL_DAEMON then names it.
    pub fn start(setup: &Setup) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let [socket, config, worker, gate, log] =
            ["sock", "config", "worker", "gate", "log"].map(|name| folder.path().join(name));
        let address = format!("unix://{}", socket.display());
        let (parameters, device) = (&setup.parameters, device().trim_start_matches("cuda:"));
        let device = device
            .parse()
            .map_or(format!("{device:?}"), |index: u32| index.to_string());
        let settings = format!(
            "daemon.listen = {address:?}
            daemon.status_listen = '127.0.0.1:0'
            daemon.max_jobs_per_kind = 1
            srs.param_cache = {parameters:?}
            gpus.devices = [{device}]"
        );
        fs::write(&config, settings)?;
        let program = env::var("PYSUPRASEAL_FILECOIN").context("set PYSUPRASEAL_FILECOIN")?;
        let gated = format!(
            "#!/bin/sh\nwhile [ -e {gate:?} ]; do sleep 0.05; done\nexec {program:?} \"$@\"\n"
        );
        fs::write(&worker, gated)?;
        fs::set_permissions(&worker, Permissions::from_mode(0o700))?;

        let mut command = setup.pysupraseal();
        command.args(["serve", "--config"]).arg(config);
        command.env("PYSUPRASEAL_FILECOIN", worker);
        let process = command.stderr(File::create(log)?).spawn()?;
        let mut daemon = Self { process, folder };
        wait_until("the daemon is ready", || {
            let has_ended = daemon.process.try_wait()?.is_some();
            ensure!(!has_ended, "the daemon ended: {}", daemon.log()?);
            Ok(daemon.log()?.contains("ready on"))
        })?;
        env::set_var("PYSUPRASEAL_DAEMON", address);
        Ok(daemon)
    }

    pub fn signal(&self, number: i32) {
        send(self.process.id() as i32, number);
    }

    /// Until `release`, jobs are accepted but cannot end: the workers stop, and no new one starts.
    pub fn hold(&self) -> Result<()> {
        File::create(self.gate())?;
        self.signal_workers(libc::SIGSTOP)
    }

    pub fn release(&self) -> Result<()> {
        fs::remove_file(self.gate())?;
        self.signal_workers(libc::SIGCONT)
    }

    /// Its workers too, since those that are stopped would not notice its end.
    pub fn kill(&self) -> Result<()> {
        let workers = self.workers()?;
        self.signal(libc::SIGKILL);
        workers.into_iter().for_each(|id| send(id, libc::SIGKILL));
        Ok(())
    }

    pub fn wait_for_log(&self, words: &str) -> Result<()> {
        let what = format!("the daemon logs {words:?}");
        wait_until(&what, || Ok(self.log()?.contains(words)))
    }

    /// By its metrics. `kind` is their label.
    pub fn require_completed(&self, kind: &str, count: u32) -> Result<()> {
        let log = self.log()?;
        let (_, rest) = log.split_once("are at http://").context("no metrics")?;
        let mut stream = TcpStream::connect(rest.lines().next().unwrap_or_default())?;
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
        let mut page = String::new();
        stream.read_to_string(&mut page)?;
        let line = format!("cuzk_proofs_completed{{proof_kind=\"{kind}\"}} {count}.0\n");
        ensure!(page.contains(&line), "no {line:?} in {page}");
        Ok(())
    }

    fn log(&self) -> Result<String> {
        Ok(fs::read_to_string(self.folder.path().join("log"))?)
    }

    fn gate(&self) -> PathBuf {
        self.folder.path().join("gate")
    }

    fn signal_workers(&self, number: i32) -> Result<()> {
        self.workers()?.into_iter().for_each(|id| send(id, number));
        Ok(())
    }

    fn workers(&self) -> Result<Vec<i32>> {
        let parent = format!("\nPPid:\t{}\n", self.process.id());
        let as_worker = |entry: fs::DirEntry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            let status = fs::read_to_string(entry.path().join("status")).ok()?;
            status.contains(&parent).then_some(id)
        };
        Ok(fs::read_dir("/proc")?
            .flatten()
            .filter_map(as_worker)
            .collect())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if let Ok(None) = self.process.try_wait() {
            self.kill().expect("/proc can be read");
            self.process.wait().expect("the daemon is our child");
        }
    }
}

fn send(process: i32, signal: i32) {
    // SAFETY: it takes no pointer.
    unsafe { libc::kill(process, signal) };
}
