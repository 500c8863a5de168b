//! Runs the `yuree` binary as its users do.

#[cfg(feature = "vmla")]
mod bench;
#[cfg(feature = "vmla")]
mod calls;
#[cfg(feature = "vmla")]
mod compile;
mod each;
mod files;
#[cfg_attr(not(feature = "vmla"), allow(dead_code, reason = "most tests need a driver"))]
mod harness;
#[cfg(feature = "vmla")]
mod inspect;
#[cfg(target_os = "linux")]
mod losses;
#[cfg(all(feature = "vmla", feature = "cpu", target_arch = "x86_64", target_os = "linux"))]
mod native;
#[cfg(feature = "vmla")]
mod programs;
mod sandbox;
#[cfg(feature = "vmla")]
mod signatures;
mod tables;
#[cfg(feature = "vmla")]
mod upstream;
mod usage;
mod values;
mod verify;
