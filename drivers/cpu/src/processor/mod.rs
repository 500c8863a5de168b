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
        use x86_64::{ABI_BITS, features, present};
    }
    all(target_arch = "aarch64", feature = "std") => {
        mod aarch64;
        use aarch64::{ABI_BITS, features, present};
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

/// Refuses the module in `file` if all its kernels of `format` need features that are missing.
///
/// No table lists the features. They are in the message with which the module's initialiser fails
/// when it finds no device. A module with several variants chooses among them itself.
pub(crate) fn check(file: &[u8], format: &str) -> Result<(), Error> {
    if features().next().is_none() {
        return Ok(());
    }
    let initialiser = Module::parse(file)
        .ok()
        .and_then(|module| module.function(module.find_export("__init")?.function()));
    let variants = variants(initialiser.map_or(&[], |function| function.code), format);
    match variants.min_by_key(|&list| missing(list).count()) {
        Some(list) if missing(list).next().is_some() => {
            Err(Error::Features { missing: Text::list(missing(list)) })
        }
        _ => Ok(()),
    }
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

fn missing(list: &[u8]) -> impl Iterator<Item = &'static str> {
    let wanted = list.split(|&byte| byte == b',').filter_map(|item| item.strip_prefix(b"+"));
    wanted
        .filter_map(|name| features().find(|(known, _)| known.as_bytes() == name))
        .filter_map(|(name, bit)| (present() >> bit & 1 == 0).then_some(name))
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
