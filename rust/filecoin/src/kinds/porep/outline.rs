//! Lifts the deep objects out of a JSON text, so that each can be parsed on a core of its own.
//!
//! A 32 GiB PoRep has 38 MB of digits, which serde_json skips hardly faster than it parses them.

use memchr::{memchr2, memchr3};

pub struct Outline<'a> {
    /// The text, with its index in `objects` in place of each object that was lifted out.
    pub text: Vec<u8>,
    pub objects: Vec<&'a [u8]>,
}

impl<'a> Outline<'a> {
    /// Lifts out the objects that lie within `depth` others. It looks only at braces and strings,
    /// so a text that is not JSON gives pieces of which some are not either.
    pub fn new(json: &'a [u8], depth: usize) -> Self {
        let (mut text, mut objects) = (vec![], vec![]);
        let (mut next, mut open, mut start, mut copied) = (0, 0usize, 0, 0);
        while let Some(skipped) = memchr3(b'{', b'}', b'"', &json[next..]) {
            let found = next + skipped;
            next = found + 1;
            match json[found] {
                b'"' => next = after_string(json, next),
                b'{' => {
                    if open == depth {
                        start = found;
                    }
                    open += 1;
                }
                _ if open == depth + 1 => {
                    text.extend(&json[copied..start]);
                    text.extend(format!(" {} ", objects.len()).bytes());
                    objects.push(&json[start..next]);
                    (open, copied) = (depth, next);
                }
                _ => open = open.saturating_sub(1),
            }
            if objects.len() == MOST_OBJECTS {
                break;
            }
        }
        text.extend(&json[copied..]);
        Self { text, objects }
    }
}

/// Far more than any request has. It bounds the memory that a text of empty objects takes.
const MOST_OBJECTS: usize = 1 << 16;

fn after_string(json: &[u8], mut next: usize) -> usize {
    while let Some(skipped) = json.get(next..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        if json[next + skipped] == b'"' {
            return next + skipped + 1;
        }
        next += skipped + 2;
    }
    json.len()
}
