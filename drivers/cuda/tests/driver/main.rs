//! The CUDA driver on the test double, which runs no kernel: none of this is a run on a GPU.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "the modules are our own")]

mod executables;
mod failures;
mod launches;
mod loading;
mod memory;
mod other_threads;

use yuree_core::{Error, Runtime, Tensor};
use yuree_cuda::Cuda;
use yuree_cuda_double::Double;

const MODULE: &[u8] = include_bytes!("../fixtures/kernels.vmfb");

fn driver(double: &Double) -> Cuda {
    unsafe { Cuda::with_library(double.path()) }
}

/// Gives `work` a runtime on the double, and checks that all is given back afterwards.
#[track_caller]
fn with_runtime(double: &Double, module: &[u8], work: impl FnOnce(&mut Runtime<'_>)) {
    let (mut arena, mut device) = (vec![0; 1 << 20], driver(double).device(0).unwrap());
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(module).unwrap();
    work(&mut runtime);
    drop(runtime);
    drop(device);
    double.assert_clean();
}

/// The driver's own error from loading `module`, if there is one.
fn load_error(double: &Double, module: &[u8]) -> Option<yuree_cuda::Error> {
    let (mut arena, mut device) = (vec![0; 1 << 20], driver(double).device(0).unwrap());
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(module).err()?;
    runtime.device_error()?.downcast_ref().cloned()
}

fn scale(runtime: &mut Runtime<'_>) -> Result<(), Error> {
    let input = Tensor::new(&[8, 16], &[1.0f32; 128])?;
    runtime.call("scale.by-weights", &[input.into()]).map(drop)
}

fn multiply(runtime: &mut Runtime<'_>, [m, k, n]: [usize; 3]) -> Result<(), Error> {
    let zeros = vec![0.0f32; (m * k).max(k * n).max(m * n)];
    let matrix = |rows, columns| Tensor::new(&[rows, columns], &zeros[..rows * columns]);
    let inputs = [matrix(m, k)?.into(), matrix(k, n)?.into(), matrix(m, n)?.into()];
    runtime.call("multiply", &inputs).map(drop)
}
