//! Names the vector instructions that the target may have.

use std::env;

fn main() {
    let setting = |name: &str| env::var(name).unwrap_or_default();
    let has = |feature| setting("CARGO_CFG_TARGET_FEATURE").split(',').any(|it| it == feature);
    let architecture = setting("CARGO_CFG_TARGET_ARCH");
    // Firmware and kernels may not touch vector registers, and have little stack.
    let bare = setting("CARGO_CFG_TARGET_OS") == "none";
    let aliases = [
        ("bare", bare),
        ("avx", !bare && architecture == "x86_64" && has("sse2")),
        ("neon", !bare && architecture == "aarch64" && has("neon")),
        ("simd128", !bare && has("simd128")),
        // Stable Rust does not list this feature, but every Armv7E-M core has it.
        ("dsp", bare && setting("TARGET").starts_with("thumbv7em")),
    ];
    println!("cargo::rerun-if-changed=build.rs");
    for (alias, holds) in aliases {
        println!("cargo::rustc-check-cfg=cfg({alias})");
        if holds {
            println!("cargo::rustc-cfg={alias}");
        }
    }
}
