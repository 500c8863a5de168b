//! Logging that goes to `defmt` on firmware, and nowhere otherwise.

cfg_if::cfg_if! {
    if #[cfg(feature = "defmt")] {
        pub(crate) use defmt::debug;
    } else {
        macro_rules! debug {
            ($format:literal $(, $argument:expr)*) => {{
                $(let _ = &$argument;)*
            }};
        }
        pub(crate) use debug;
    }
}
