//! A message is a count of parts, the length of each, and the parts. Numbers have 64 bits, least
//! significant byte first. The first part is JSON.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;

use serde_json::Value;

pub fn receive(input: &mut impl Read) -> io::Result<Vec<Vec<u8>>> {
    let mut number = || {
        let mut bytes = [0; 8];
        input
            .read_exact(&mut bytes)
            .map(|()| u64::from_le_bytes(bytes))
    };
    let lengths = (0..number()?)
        .map(|_| number())
        .collect::<io::Result<Vec<_>>>()?;
    let part = |length| {
        let mut part = vec![0; length as usize];
        input.read_exact(&mut part).map(|()| part)
    };
    lengths.into_iter().map(part).collect()
}

pub fn send(head: &Value, parts: &[&[u8]]) {
    send_lazily(
        head,
        parts.iter().map(|part| part.len()).collect(),
        |write| parts.iter().for_each(|part| write(part)),
    );
}

/// `body` writes the parts' bytes in pieces of its choice, so it can free each as it goes.
pub fn send_lazily(head: &Value, lengths: Vec<usize>, body: impl FnOnce(&mut dyn FnMut(&[u8]))) {
    // Stdout itself would search everything for line ends.
    let mut output = File::from(
        io::stdout()
            .as_fd()
            .try_clone_to_owned()
            .expect("stdout is open"),
    );
    let mut write = |bytes: &[u8]| {
        if output.write_all(bytes).is_err() {
            std::process::exit(0); // nobody listens any more
        }
    };
    let head = head.to_string();
    let numbers = [lengths.len() + 1, head.len()].into_iter().chain(lengths);
    write(
        &numbers
            .flat_map(|number| (number as u64).to_le_bytes())
            .chain(head.bytes())
            .collect::<Vec<_>>(),
    );
    body(&mut write);
}
