//! bellperson's own synthesis and proof.

use std::sync::OnceLock;
use std::time::Instant;

use anyhow::Result;
use bellperson::groth16::{create_proof_batch, SuprasealParameters};
use bellperson::Circuit;
use blstrs::Scalar;
use testing::{Setup, Shape};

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

/// Prints the wall seconds, processor seconds and peak bytes of synthesis alone, and exits.
pub fn time_synthesis(circuit: impl Circuit<Scalar> + Send) -> Result<()> {
    // Any will do, since the proof is never begun.
    let parameters = Parameters::new(Setup::new(Shape::Chain(8))?.path)?;
    log::set_logger(&StopAfterSynthesis).expect("there is no other");
    log::set_max_level(log::LevelFilter::Info);
    BEGAN.get_or_init(|| (Instant::now(), usage().0));
    print_proof(circuit, &parameters)
}

/// For r = 1 and s = 2.
pub fn print_proof(circuit: impl Circuit<Scalar> + Send, parameters: &Parameters) -> Result<()> {
    let proofs = create_proof_batch(vec![circuit], parameters, vec![1.into()], vec![2.into()])?;
    let mut bytes = vec![];
    proofs[0].write(&mut bytes)?;
    println!("{}", hex::encode(bytes));
    Ok(())
}
