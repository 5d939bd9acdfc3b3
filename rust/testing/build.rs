//! Links the library into the suite's programs. Only this package is rebuilt when it changes.

use std::env;

fn main() {
    if !cfg!(feature = "suite") {
        println!("cargo::rerun-if-changed=build.rs");
        return;
    }
    let setting = |name| env::var(name).unwrap_or_else(|_| panic!("no {name}: build with make"));
    let dir = setting("PYSUPRASEAL_LIB_DIR");
    println!("cargo::rerun-if-env-changed=PYSUPRASEAL_LIB_DIR");
    for name in setting("DEP_GROTH16_CUDA_ARCHIVES").split(' ') {
        println!("cargo::rerun-if-changed={dir}/lib{name}.a");
        println!("cargo::rustc-link-arg={dir}/lib{name}.a");
    }
    // These arguments come after rustc's own, so the C libraries are named once more.
    let system = setting("DEP_GROTH16_CUDA_SYSTEM");
    for name in system.split(' ').chain(["m", "gcc", "c"]) {
        println!("cargo::rustc-link-arg=-l{name}");
    }
}
