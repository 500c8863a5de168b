//! The cpu driver, with kernels from the compiler and from hand-made libraries.

#![allow(unsafe_code)]

/// The bytes of `fixtures/NAME.vmfb`.
macro_rules! fixture {
    ($name:literal) => {
        yuree_core::include_module!(concat!("../fixtures/", $name, ".vmfb"))
    };
}

mod images;
mod models;
mod support;

cfg_select! {
    all(target_arch = "x86_64", target_os = "linux") => {
        mod execution_models;
        mod libraries;
        mod loaders;
        mod programs;
        mod soundness;
    }
    _ => {
        #[test]
        fn fixtures_run() {
            eprintln!("SKIPPED: the cpu driver's fixtures are built for x86-64 Linux");
        }
    }
}
