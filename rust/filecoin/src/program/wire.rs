//! A message is a count of parts, the length of each, and the parts. Numbers have 64 bits, least
//! significant byte first. The first part is JSON.

use std::fs::File;
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;

use rustix::cmsg_space;
use rustix::net::{sendmsg, SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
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
    // Stdout itself would search everything for line ends.
    let mut output = File::from(
        io::stdout()
            .as_fd()
            .try_clone_to_owned()
            .expect("stdout is open"),
    );
    let head = head.to_string();
    let lengths = parts.iter().map(|part| part.len());
    let numbers = [parts.len() + 1, head.len()].into_iter().chain(lengths);
    let numbers = numbers.flat_map(|number| (number as u64).to_le_bytes());
    let start: Vec<_> = numbers.chain(head.bytes()).collect();
    for piece in [&start[..]].iter().chain(parts) {
        if output.write_all(piece).is_err() {
            std::process::exit(0); // nobody listens any more
        }
    }
}

/// A pipe cannot carry a file, so it goes back over the socket that is standard input.
pub fn send_file(file: &File) -> io::Result<()> {
    let (mut room, files) = (
        [MaybeUninit::uninit(); cmsg_space!(ScmRights(1))],
        [file.as_fd()],
    );
    let mut attached = SendAncillaryBuffer::new(&mut room);
    attached.push(SendAncillaryMessage::ScmRights(&files));
    sendmsg(
        io::stdin(),
        &[IoSlice::new(&[0])],
        &mut attached,
        SendFlags::empty(),
    )?;
    Ok(())
}
