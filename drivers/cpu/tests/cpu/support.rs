#![allow(dead_code, reason = "most tests run on x86-64 alone")]

use std::num::NonZero;

use yuree_core::hal::Device;
use yuree_core::{Call, Module, Outputs, Runtime, Step, Tensor, Value};
use yuree_cpu::{Cpu, HostLoader};
use yuree_std::ThreadPool;

pub fn host<'a>() -> Cpu<'a, HostLoader> {
    // SAFETY: the modules are our own.
    unsafe { Cpu::new(HostLoader::new()) }
}

pub fn pool(threads: usize) -> ThreadPool {
    ThreadPool::new(NonZero::new(threads).unwrap()).unwrap()
}

/// An arena that shows up any reliance on memory being zero.
pub fn arena() -> Vec<u8> {
    vec![0xA5; 4 << 20]
}

pub fn with_module<T>(
    device: &mut dyn Device,
    module: &[u8],
    test: impl FnOnce(&mut Runtime<'_>) -> T,
) -> T {
    let mut arena = arena();
    let mut runtime = Runtime::new(&mut arena, device);
    runtime.load(module).unwrap();
    test(&mut runtime)
}

/// The runtime's error, and the driver's if it has one.
pub fn refusal(device: &mut dyn Device, module: &[u8]) -> (String, Option<yuree_cpu::Error>) {
    let mut arena = arena();
    let mut runtime = Runtime::new(&mut arena, device);
    let error = runtime.load(module).unwrap_err().to_string();
    (error, runtime.device_error().map(|cause| cause.downcast_ref().cloned().unwrap()))
}

pub fn vector(data: &[f32]) -> Value<'_> {
    Tensor::new(&[data.len()], data).unwrap().into()
}

pub fn call(runtime: &mut Runtime<'_>, function: &str, input: &[f32]) -> Vec<f32> {
    runtime.call(function, &[vector(input)]).unwrap().slice(0).unwrap().to_vec()
}

#[track_caller]
pub fn assert_squares(runtime: &mut Runtime<'_>) {
    assert_eq!(call(runtime, "square", &[1.0, -2.0, 3.0, 0.5]), [1.0, 4.0, 9.0, 0.25]);
}

/// `weigh` multiplies each element by its index.
#[track_caller]
pub fn assert_weighs(runtime: &mut Runtime<'_>) {
    assert_eq!(call(runtime, "weigh", &[2.0; 32]), Vec::from_iter((0..32).map(|i| 2.0 * i as f32)));
}

/// Runs a call to its end, `fuel` at a time. Also returns how often it paused.
pub fn finish_in_slices<'r>(mut call: Call<'r, '_>, fuel: u64) -> (Outputs<'r>, u32) {
    for pauses in 0.. {
        match call.run(fuel).unwrap() {
            Step::Paused(paused) => call = paused,
            Step::Done(outputs) => return (outputs, pauses),
        }
    }
    unreachable!()
}

/// The ELF file inside `module`.
pub fn elf_of(module: &[u8]) -> &[u8] {
    Module::parse(module).unwrap().constants().find(|it| it.starts_with(b"\x7fELF")).unwrap()
}

/// `module`, with the bytes at `offset` of its ELF file replaced.
pub fn patch_elf(module: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let start = elf_of(module).as_ptr().addr() - module.as_ptr().addr() + offset;
    let mut patched = module.to_vec();
    patched[start..][..bytes.len()].copy_from_slice(bytes);
    patched
}
