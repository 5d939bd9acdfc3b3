//! Finds or builds libgroth16_cuda.a and links it, with the CUDA runtime, statically.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{self, Command};

const LIB_DIR: &str = "PYSUPRASEAL_LIB_DIR";
const ARCHIVES: [&str; 2] = ["groth16_cuda", "cudart_static"];
const SYSTEM_LIBRARIES: [&str; 4] = ["stdc++", "dl", "rt", "pthread"];

fn main() {
    if cfg!(feature = "unlinked") {
        println!("cargo::rerun-if-changed=build.rs");
        println!("cargo::metadata=archives={}", ARCHIVES.join(" "));
        println!("cargo::metadata=system={}", SYSTEM_LIBRARIES.join(" "));
        return;
    }
    println!("cargo::rerun-if-env-changed={LIB_DIR}");
    let named = env::var_os(LIB_DIR).filter(|dir| !dir.is_empty());
    let found = match named.map(PathBuf::from).or_else(installed) {
        Some(dir) => use_prebuilt(dir),
        None => build_checkout(),
    };
    let dir = found.unwrap_or_else(|cause| {
        eprintln!("error: {cause}");
        process::exit(1);
    });

    println!("cargo::rustc-link-search=native={}", dir.display());
    for name in ARCHIVES {
        println!("cargo::rustc-link-lib=static={name}");
    }
    for name in SYSTEM_LIBRARIES {
        println!("cargo::rustc-link-lib=dylib={name}");
    }
}

/// What `make install` left. Another version is passed over, so that an upgrade takes effect.
fn installed() -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed=PKG_CONFIG_PATH");
    let package = concat!("groth16_cuda = ", env!("CARGO_PKG_VERSION"));
    let answer = Command::new("pkg-config")
        .args(["--variable=archivedir", package])
        .output()
        .ok()?;
    let dir = String::from_utf8(answer.stdout).ok()?;
    answer.status.success().then(|| dir.trim_end().into())
}

fn use_prebuilt(dir: PathBuf) -> Result<PathBuf, String> {
    if dir.is_relative() {
        return Err(format!("{LIB_DIR} must be an absolute path, not {dir:?}"));
    }
    for name in ARCHIVES {
        let archive = dir.join(format!("lib{name}.a"));
        if !archive.is_file() {
            return Err(format!(
                "{} is missing: run `make lib` in pysupraseal and set {LIB_DIR} to its build \
                 folder, or run `make install` there and unset {LIB_DIR}",
                archive.display()
            ));
        }
        watch(&archive);
    }
    Ok(dir)
}

fn build_checkout() -> Result<PathBuf, String> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?).join("lib");
    for source in ["Makefile", "cuda", "include"] {
        watch(&checkout.join(source));
    }
    for setting in ["CUDA_ARCHS", "CUDA_HOME"] {
        println!("cargo::rerun-if-env-changed={setting}");
    }

    // Cargo's job server replaces the flags of any outer make, such as Lotus's or Curio's.
    let status = Command::new("make")
        .current_dir(&checkout)
        .env(
            "MAKEFLAGS",
            env::var_os("CARGO_MAKEFLAGS").unwrap_or_default(),
        )
        .arg("lib")
        .arg(format!("BUILD={}", dir.display()))
        .status()
        .map_err(|cause| format!("cannot run make, which builds libgroth16_cuda: {cause}"))?;
    if !status.success() {
        return Err(format!(
            "`make lib` failed in {} ({status}); its output is above",
            checkout.display()
        ));
    }
    Ok(dir)
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
