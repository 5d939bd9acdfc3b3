//! Serves pysupraseal.filecoin over standard input and output, one command at a time.

mod commands;
mod wire;

use std::process::{exit, ExitCode};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, io, panic, thread};

/// For a program's global allocator. It takes huge pages, and is quick with the short vectors that
/// the gadgets make while recording.
pub use mimalloc::MiMalloc as Allocator;
use serde_json::json;

use crate::challenges::Draw;

/// Raise it, here and in _worker.py, with any change to the messages.
const PROTOCOL: u32 = 4;
/// Longer than a GPU takes for a partition, so the next witness finds its pages still there.
const IDLE: Duration = Duration::from_secs(5);

pub fn run(draw: Draw) -> ExitCode {
    if env::args_os().skip(1).ne(["--pipe"]) {
        eprintln!("This program is a part of pysupraseal, which starts it when it needs it.");
        return ExitCode::from(2);
    }
    // The crates panic on some malformed proofs. The reply carries the message.
    panic::set_hook(Box::new(|_| {}));
    wire::send(&json!({ "protocol": PROTOCOL }), &[]);

    // Reading goes on during a command, so that the end of the parent ends the work too.
    let (sender, messages) = mpsc::channel();
    thread::spawn(move || loop {
        match wire::receive(&mut io::stdin().lock()) {
            Ok(message) => drop(sender.send(message)),
            Err(_) => exit(0),
        }
    });
    for message in &messages {
        serve(message, draw);
        while let Ok(message) = messages.recv_timeout(IDLE) {
            serve(message, draw);
        }
        return_freed_memory();
    }
    ExitCode::SUCCESS
}

fn return_freed_memory() {
    // SAFETY: it has no preconditions.
    let collect = || unsafe { libmimalloc_sys::mi_collect(true) };
    rayon::broadcast(|_| collect());
    collect();
}

fn serve(mut parts: Vec<Vec<u8>>, draw: Draw) {
    let run = move || commands::run(serde_json::from_slice(&parts.remove(0))?, parts, draw);
    match panic::catch_unwind(run) {
        Ok(Ok(())) => {}
        Ok(Err(error)) => wire::send(&json!({ "error": format!("{error:#}") }), &[]),
        Err(cause) => {
            let text = cause.downcast_ref::<String>().map(String::as_str);
            let text = text.or(cause.downcast_ref::<&str>().copied());
            wire::send(&json!({ "panic": text.unwrap_or("no reason given") }), &[]);
        }
    }
}
