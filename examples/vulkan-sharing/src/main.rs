//! Runs a model on a buffer of an application's own Vulkan device, with no copy.

#![allow(unsafe_code)]

mod application;

use std::error::Error;

use application::Application;
use yuree_core::{DeviceTensor, ElementType, Runtime, Shape, TensorType};
use yuree_vulkan::SharedDevice;

const MODULE: &[u8] = include_bytes!("../fixtures/square.vmfb");

fn main() -> Result<(), Box<dyn Error>> {
    let application = Application::new([1.0, 2.0, 3.0, 4.0])?;
    let shared = SharedDevice {
        instance: &application.instance,
        physical_device: application.physical_device,
        device: &application.device,
        queue_family: application.queue_family,
        queue: application.queue,
        features: &[],
    };
    let tensor_type = TensorType { element: ElementType::F32, shape: Shape::new(&[4])? };

    // SAFETY: the module is our own, the application outlives the device, and it leaves the queue
    // alone during calls.
    let mut device = unsafe { yuree_vulkan::on_shared_device(shared) }?;
    // SAFETY: the buffer is of that device, is this long, and is made for storage and transfers.
    let allocation = unsafe {
        yuree_vulkan::import_buffer(&mut device, application.buffer, 0, tensor_type.byte_length())
    };

    let mut arena = vec![0; 64 << 10];
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(MODULE)?;
    for _ in 0..2 {
        runtime.call("square_in_place", &[DeviceTensor { tensor_type, allocation }.into()])?;
        println!("The application's buffer holds {:?}", application.values());
    }
    Ok(())
}
