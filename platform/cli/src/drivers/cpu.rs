//! The `cpu` driver.

use yuree_core::hal::Driver;

use super::Settings;

pub fn driver<'s>(_settings: &mut Settings<'s>) -> Option<Box<dyn Driver + 's>> {
    None
}
