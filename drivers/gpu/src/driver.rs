//! The two halves of [`Driver`](yuree_core::hal::Driver), which lends out its devices and its errors.

use yuree_core::hal::{Device, Unavailable};

use crate::{Backend, Gpu};

/// Gives each description in `list` to `visit`, or keeps its error in `error`.
pub fn visit_devices<'d, E: std::error::Error + 'static>(
    list: Result<Vec<String>, E>,
    visit: &mut dyn FnMut(&str),
    error: &'d mut Option<E>,
) -> Result<(), Unavailable<'d>> {
    let list = list.map_err(|reason| &*error.insert(reason) as Unavailable)?;
    list.iter().for_each(|description| visit(description));
    Ok(())
}

/// Keeps what was `opened` in `device` or in `error`.
pub fn lend_device<'d, B: Backend>(
    opened: Result<Gpu<B>, B::Error>,
    device: &'d mut Option<Gpu<B>>,
    error: &'d mut Option<B::Error>,
) -> Result<&'d mut dyn Device, Unavailable<'d>> {
    match opened {
        Ok(opened) => Ok(device.insert(opened)),
        Err(reason) => Err(error.insert(reason)),
    }
}
