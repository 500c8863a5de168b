//! The `vulkan` driver.

#![allow(unsafe_code)]

use yuree_core::hal::Driver;
use yuree_vulkan::Vulkan;

pub fn driver() -> Box<dyn Driver> {
    // SAFETY: a user who runs a GPU module trusts it as they would a program.
    Box::new(unsafe { Vulkan::new() })
}
