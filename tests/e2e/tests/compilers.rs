//! One program, as each compiler release wrote it, with NumPy's answers.

mod common;

use std::fs;

use common::{COMPILERS, Folder};
use yuree_core::Module;

fn every_release_passes(backends: &str) {
    let folder = Folder::new();
    for release in ["3.0", "3.5", "3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14"] {
        folder.add(release, |_| {});
    }
    let (passed, report) = folder.run(&[&format!("--target-backends={backends}")]);
    if report.contains("the vulkan backend cannot run") {
        return yuree_conformance::skip("older compilers' Vulkan modules: there is no device");
    }
    assert!(passed && report.contains("27 cases"), "{report}");
}

#[test]
#[cfg(feature = "vmla")]
fn on_vmla() {
    every_release_passes("vmla,vmla-reference");
}

#[test]
#[cfg(feature = "cpu")]
fn on_cpu() {
    if cfg!(target_arch = "x86_64") {
        every_release_passes("cpu");
    } else {
        yuree_conformance::skip("older compilers' native modules: they are for x86-64");
    }
}

#[test]
#[cfg(feature = "vulkan")]
fn on_vulkan() {
    every_release_passes("vulkan");
}

#[test]
fn other_versions_are_refused_with_the_range() {
    let module = fs::read(format!("{COMPILERS}/3.14/vmvx.vmfb")).unwrap();
    // The version follows no fixed offset, so try each word that could be it.
    let places =
        (0..module.len()).step_by(4).filter(|&at| module[at..].starts_with(&[0, 0, 17, 0]));
    for (major, minor) in [(14, 0), (17, 1), (18, 0)] {
        let mut errors = places.clone().filter_map(|at| {
            let mut changed = module.clone();
            changed[at..at + 4].copy_from_slice(&[minor, 0, major, 0]);
            Module::parse(&changed).err().map(|error| error.to_string())
        });
        let version = format!("bytecode version {major}.{minor}, not 15.0 to 17.0");
        assert!(errors.any(|it| it.contains(&version) && it.contains("3.0 to 3.14")), "{version}");
    }
}
