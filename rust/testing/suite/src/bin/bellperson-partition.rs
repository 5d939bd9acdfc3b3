//! Gives one partition of a 2 KiB request to bellperson, whose own synthesis is our reference.
//!
//! `KIND PARTITION PARAMS` prints the proof for r = 1 and s = 2.
//! `KIND PARTITION` prints the wall seconds, processor seconds and peak bytes of synthesis alone.

use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{bail, Result};
use bellperson::groth16::{create_proof_batch, SuprasealParameters};
use fixtures::Shape;
use pysupraseal_filecoin::kinds::{Porep, Post, Scheme, SnapDeals};
use pysupraseal_filecoin::packer::pack;
use pysupraseal_filecoin::registry::{Kind, ProofType};
use sample_sectors::Tree;
use suite::Setup;

type Parameters = SuprasealParameters<blstrs::Bls12>;

static BEGAN: OnceLock<(Instant, f64)> = OnceLock::new();

/// Processor seconds and peak bytes.
fn usage() -> (f64, i64) {
    // SAFETY: the structure holds only numbers, and getrusage fills it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    (
        seconds(usage.ru_utime) + seconds(usage.ru_stime),
        usage.ru_maxrss * 1024,
    )
}

/// bellperson's synthesis is private, but it logs its end.
struct StopAfterSynthesis;

impl log::Log for StopAfterSynthesis {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if record.args().to_string().starts_with("synthesis time") {
            let ((began, before), (spent, peak)) = (BEGAN.get().expect("it has begun"), usage());
            println!(
                "{} {} {peak}",
                began.elapsed().as_secs_f64(),
                spent - before
            );
            std::process::exit(0);
        }
    }

    fn flush(&self) {}
}

fn run<S: Scheme>(kind: Kind, partition: &[u8], params: Option<&String>) -> Result<()> {
    let circuit = || S::circuit(ProofType::of_size(kind, 2048)?, partition);
    let parameters = match params {
        Some(path) => Parameters::new(path.into())?,
        None => {
            // Any will do, since the proof is never begun.
            let parameters = Parameters::new(Setup::new(Shape::Chain(8))?.path)?;
            pack(circuit()?)?; // computes the Poseidon constants
            log::set_logger(&StopAfterSynthesis).expect("there is no other");
            log::set_max_level(log::LevelFilter::Info);
            BEGAN.get_or_init(|| (Instant::now(), usage().0));
            parameters
        }
    };
    let proofs = create_proof_batch(
        vec![circuit()?],
        &parameters,
        vec![1.into()],
        vec![2.into()],
    )?;
    let mut bytes = vec![];
    proofs[0].write(&mut bytes)?;
    println!("{}", hex::encode(bytes));
    Ok(())
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [kind, partition, params @ ..] = &words[..] else {
        bail!("give KIND PARTITION [PARAMS]");
    };
    let (partition, params) = (&std::fs::read(partition)?, params.first());
    match kind.as_str() {
        "porep" => run::<Porep<Tree>>(Kind::Porep, partition, params),
        "snap-deals" => run::<SnapDeals<Tree>>(Kind::SnapDeals, partition, params),
        "window-post" => run::<Post<Tree>>(Kind::WindowPost, partition, params),
        "winning-post" => run::<Post<Tree>>(Kind::WinningPost, partition, params),
        _ => bail!("{kind:?} is not a kind of proof"),
    }
}
