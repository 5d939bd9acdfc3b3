//! Relinks this package's programs, and nothing beneath them, when the library changes.

fn main() {
    let dir = std::env::var("DEP_GROTH16_CUDA_LIB_DIR").expect("groth16-cuda names its folder");
    println!("cargo::rerun-if-changed={dir}/libgroth16_cuda.a");
    println!("cargo::rerun-if-changed={dir}/libcudart_static.a");
}
