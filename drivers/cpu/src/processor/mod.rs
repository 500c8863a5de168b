//! The processor's features, by LLVM's names, and the check of a module against them.
//!
//! Each feature has a bit of one word. Those that IREE's kernels ask about have the bit that its
//! ABI gives them. The others, which the compiler may use without asking, take bits left over.

use yuree_core::memory::Span;
use yuree_core::{Module, Text};

use crate::Error;

cfg_select! {
    target_arch = "x86_64" => {
        mod x86_64;
        #[cfg(feature = "std")]
        mod x86_code;
        use x86_64::{ABI_BITS, features, present};
    }
    all(target_arch = "aarch64", feature = "std") => {
        mod aarch64;
        use aarch64::{ABI_BITS, features, present};
    }
    all(target_arch = "riscv64", target_os = "linux", feature = "std") => {
        mod riscv64;
        use riscv64::{ABI_BITS, features, present};
    }
    _ => {
        const ABI_BITS: u64 = 0;

        fn features() -> core::iter::Empty<(&'static str, u8)> {
            core::iter::empty()
        }

        fn present() -> u64 {
            0
        }
    }
}

/// The first word of the processor data that kernels get.
pub(crate) fn data() -> u64 {
    present() & ABI_BITS
}

/// Whether the processor has the feature called `name`, if that can be found out.
pub(crate) fn has(name: Span<'_>) -> Option<bool> {
    features().find(|(known, _)| name.equals(known)).map(|(_, bit)| present() >> bit & 1 != 0)
}

/// Refuses the kernels in `code`, of the module in `file`, if they need features that are missing.
///
/// No table lists the features. They are in the message with which the module's initialiser fails
/// when it finds no device. A module with several variants chooses among them itself. One of the
/// `inline-dynamic` execution model has no such message, so its machine code is read instead.
pub(crate) fn check(file: &[u8], format: &str, code: &[u8]) -> Result<(), Error> {
    if features().next().is_none() {
        return Ok(());
    }
    let initialiser = Module::parse(file)
        .ok()
        .and_then(|module| module.function(module.find_export("__init")?.function()));
    let variants = variants(initialiser.map_or(&[], |function| function.code), format);
    let lacking = |list| bits(wanted(list)) & !present();
    let lacking = variants.map(lacking).min_by_key(|bits| bits.count_ones());
    match lacking.unwrap_or_else(|| used_by(code) & !present()) {
        0 => Ok(()),
        lacking => {
            let names = features().filter(|(_, bit)| lacking >> bit & 1 != 0).map(|it| it.0);
            Err(Error::Features { missing: Text::list(names) })
        }
    }
}

/// The features that the instructions in an ELF file use.
#[cfg(all(target_arch = "x86_64", feature = "std"))]
fn used_by(file: &[u8]) -> u64 {
    bits(x86_code::features_used(file).map(str::as_bytes))
}

#[cfg(not(all(target_arch = "x86_64", feature = "std")))]
fn used_by(_: &[u8]) -> u64 {
    0
}

/// The list of features, such as `+avx,-sse4a`, of each target in `text` that has `format`.
fn variants<'t>(mut text: &'t [u8], format: &str) -> impl Iterator<Item = &'t [u8]> {
    core::iter::from_fn(move || {
        loop {
            text = after(text, b"#hal.executable.target<\"llvm-cpu\", \"")?;
            if text.strip_prefix(format.as_bytes()).is_some_and(|rest| rest.starts_with(b"\"")) {
                let attributes = text.split(|&byte| byte == b'>').next()?;
                let list = after(attributes, b"cpu_features = \"").unwrap_or_default();
                return list.split(|&byte| byte == b'"').next();
            }
        }
    })
}

fn wanted(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b',').filter_map(|item| item.strip_prefix(b"+"))
}

fn bits<'n>(names: impl Iterator<Item = &'n [u8]>) -> u64 {
    let known = names.filter_map(|name| features().find(|(known, _)| known.as_bytes() == name));
    known.fold(0, |bits, (_, bit)| bits | 1 << bit)
}

fn after<'t>(text: &'t [u8], mark: &[u8]) -> Option<&'t [u8]> {
    let start = text.windows(mark.len()).position(|it| it[0] == mark[0] && it == mark)?;
    Some(&text[start + mark.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_variant_of_the_format_is_found() {
        let text =
            br#"[#hal.executable.target<"llvm-cpu", "x", {cpu = "", cpu_features = "+a,-b"}>,
            #hal.executable.target<"llvm-cpu", "xy", {cpu_features = "+c"}>,
            #hal.executable.target<"llvm-cpu", "x">,
            #hal.executable.target<"llvm-cpu", "x", {cpu_features = "+d"}>]"#;
        assert!(variants(text, "x").eq([&b"+a,-b"[..], b"", b"+d"]));
        assert_eq!(variants(text, "y").count(), 0);
    }

    #[test]
    fn no_two_features_share_a_bit() {
        let bits = features().fold(0u64, |bits, (_, bit)| bits | 1 << bit);
        assert_eq!(bits.count_ones() as usize, features().count());
    }
}
