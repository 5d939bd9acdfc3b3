//! Opening parameter files, and what a failure says.

use std::fs::File;

use anyhow::Result;
use supraseal_c2::SRS;
use testing::{Setup, Shape};

const ERROR_ARGUMENT: i32 = 1;
const ERROR_PARAMS: i32 = 2;

#[test]
fn a_missing_file_is_named() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let error = SRS::try_new(folder.path().join("absent.params"), false).unwrap_err();
    assert_eq!(error.code, ERROR_PARAMS);
    assert!(String::from(error).contains("absent.params"));
    Ok(())
}

#[test]
fn a_truncated_file_is_named() -> Result<()> {
    let setup = Setup::new(Shape::Chain(100))?;
    File::options()
        .write(true)
        .open(&setup.path)?
        .set_len(5000)?;
    let error = SRS::try_new(setup.path.clone(), false).unwrap_err();
    assert_eq!(error.code, ERROR_PARAMS);
    assert!(error.to_string().contains("circuit.params"), "{error}");
    Ok(())
}

#[test]
fn a_path_with_a_nul_byte_is_refused() {
    let error = SRS::try_new("a\0b".into(), false).unwrap_err();
    assert_eq!(error.code, ERROR_ARGUMENT);
    assert!(error.to_string().contains("NUL"), "{error}");
}
