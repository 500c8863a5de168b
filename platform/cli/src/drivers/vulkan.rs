//! The `vulkan` driver.

use yuree_core::hal::Driver;

pub fn driver<'s>() -> Option<Box<dyn Driver + 's>> {
    None
}
