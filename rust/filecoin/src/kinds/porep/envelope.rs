//! The file that Curio and lotus-bench keep of commit phase 1: JSON, inside base64, inside JSON.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{anyhow, ensure, Context, Result};
use base64::engine::general_purpose::PAD;
use base64::engine::simd::Simd;
use base64::Engine;
use serde::de::IgnoredAny;
use serde::Deserialize;
use serde_json::value::RawValue;

/// Whole groups of four digits, and few enough to stay in the processor's cache.
const DIGITS_AT_A_TIME: usize = 1 << 16;

/// Gives the sector's number, and leaves the inner JSON in place of the file, which may have 640 MB.
pub fn open(file: &mut Vec<u8>) -> Result<u64> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Envelope<'a> {
        sector_num: &'a RawValue,
        #[serde(borrow)]
        phase1_out: Cow<'a, str>,
    }

    let (text, ..) = encoding_rs::UTF_8.decode(file);
    let envelope: Envelope =
        serde_json::from_str(&text).map_err(|_| {
            match serde_json::from_str::<IgnoredAny>(&text) {
                Ok(_) => {
                    anyhow!("a commit-phase-1 file is a JSON object with SectorNum and Phase1Out")
                }
                Err(error) => anyhow!("the commit-phase-1 file is not JSON: {error}"),
            }
        })?;
    let number = envelope.sector_num.get().parse().ok();
    let number = number.context("SectorNum must be an integer from 0 to 2^64 - 1")?;
    let length = envelope.phase1_out.len();
    let start = match (&text, envelope.phase1_out) {
        (Cow::Borrowed(_), Cow::Borrowed(digits)) => digits.as_ptr().addr() - file.as_ptr().addr(),
        (_, digits) => {
            *file = digits.into_owned().into_bytes();
            0
        }
    };
    decode_in_place(file, start..start + length).map_err(|_| anyhow!("Phase1Out is not base64"))?;
    Ok(number)
}

fn decode_in_place(bytes: &mut Vec<u8>, digits: Range<usize>) -> Result<()> {
    let (engine, mut piece, mut filled) = (Simd::standard(PAD), vec![0; DIGITS_AT_A_TIME], 0);
    for start in digits.clone().step_by(DIGITS_AT_A_TIME) {
        ensure!(filled % 3 == 0, "there is padding before the end");
        let end = digits.end.min(start + DIGITS_AT_A_TIME);
        let count = engine.decode_slice(&bytes[start..end], &mut piece)?;
        bytes[filled..filled + count].copy_from_slice(&piece[..count]);
        filled += count;
    }
    bytes.truncate(filled);
    Ok(())
}
