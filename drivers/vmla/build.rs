//! Names the vector instructions that the target may have.

use std::env;

fn main() {
    let setting = |name: &str| env::var(name).unwrap_or_default();
    let has = |feature| setting("CARGO_CFG_TARGET_FEATURE").split(',').any(|it| it == feature);
    let architecture = setting("CARGO_CFG_TARGET_ARCH");
    // Firmware and kernels may not touch vector registers, and have little stack.
    let bare = setting("CARGO_CFG_TARGET_OS") == "none";
    let [is_armv7em, is_armv8m] =
        ["thumbv7em", "thumbv8m.main"].map(|name| bare && setting("TARGET").starts_with(name));
    let is_chosen = |feature| env::var_os(format!("CARGO_FEATURE_{feature}")).is_some();
    let aliases = [
        ("bare", bare),
        ("avx", !bare && architecture == "x86_64" && has("sse2")),
        ("neon", !bare && architecture == "aarch64" && has("neon")),
        ("simd128", !bare && has("simd128")),
        // Stable Rust lists neither. Every Armv7E-M core has the first.
        ("dsp", is_armv7em || is_armv8m && is_chosen("DSP")),
        ("helium", is_armv8m && is_chosen("HELIUM")),
        ("armv8m", is_armv8m),
        ("packs", !bare && is_chosen("LIFTED")),
    ];
    println!("cargo::rerun-if-changed=build.rs");
    for (alias, holds) in aliases {
        println!("cargo::rustc-check-cfg=cfg({alias})");
        if holds {
            println!("cargo::rustc-cfg={alias}");
        }
    }
}
