//! Gives the linker the board's memory map, and any native kernels.

use std::path::Path;
use std::{env, fs};

fn main() {
    let (target, folder) = (env::var("TARGET").unwrap(), env::var("OUT_DIR").unwrap());
    let variant = if env::var_os("CARGO_FEATURE_HELIUM").is_some() { "-helium" } else { "" };
    let map = format!("memory/{target}{variant}.x");
    fs::copy(&map, Path::new(&folder).join("memory.x"))
        .unwrap_or_else(|error| panic!("cannot read the board's memory map, {map}: {error}"));
    println!("cargo::rerun-if-changed={map}");
    println!("cargo::rustc-link-search={folder}");
    // cortex-m-rt's script includes the map by itself.
    if target.starts_with("riscv") {
        println!("cargo::rustc-link-arg=-Tmemory.x");
    } else {
        // A chip's support crate names its interrupts in this file. These programs use none.
        fs::write(Path::new(&folder).join("device.x"), "").unwrap();
    }
    // Generic code leaves many identical functions, which the linker can fold into one.
    println!("cargo::rustc-link-arg=--icf=all");
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-link-arg=-Tdefmt.x");

    println!("cargo::rerun-if-env-changed=KERNELS");
    if let Ok(kernels) = env::var("KERNELS") {
        println!("cargo::rerun-if-changed={kernels}");
        println!("cargo::rustc-link-arg-bin=linked={kernels}");
    }
}
