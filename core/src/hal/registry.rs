//! The drivers of a build, and the choice of a device among them.

use super::Device;
use crate::{Error, Module, Text, limits};

/// Upstream's names for its CPU drivers, which stand for whichever of ours runs the module.
const LOCAL_ALIASES: [&str; 2] = ["local-sync", "local-task"];

/// A kind of device, with the means to list and open those that the machine has.
pub trait Driver {
    /// The name that users give to `--device`.
    fn name(&self) -> &'static str;

    /// The executable formats that its devices run.
    fn formats(&self) -> &'static [&'static str];

    /// Gives `visit` a description of each device, or says why the driver is unavailable.
    fn devices(&self, visit: &mut dyn FnMut(&str)) -> Result<(), Error>;

    /// The device at position `index` of that list.
    fn open(&mut self, index: usize) -> Result<&mut dyn Device, Error>;
}

/// The drivers that a program was built with.
#[derive(Default)]
pub struct Registry<'d> {
    drivers: heapless::Vec<&'d mut dyn Driver, { limits::DEVICES }>,
}

impl<'d> Registry<'d> {
    /// A registry with no drivers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a driver. Earlier ones are preferred.
    pub fn add(&mut self, driver: &'d mut dyn Driver) -> Result<(), Error> {
        let too_many = Error::Limit { what: "drivers", most: limits::DEVICES };
        self.drivers.push(driver).map_err(|_| too_many)
    }

    /// Each driver in turn.
    pub fn drivers(&self) -> impl Iterator<Item = &dyn Driver> {
        self.drivers.iter().map(|driver| &**driver as &dyn Driver)
    }

    /// Opens the device that `uri` names: `vmla` or `vmla://0`.
    ///
    /// With no `uri`, or with `local-sync` or `local-task`, it opens the first device that runs one
    /// of the formats in `module`.
    pub fn open(self, uri: Option<&str>, module: &Module<'_>) -> Result<&'d mut dyn Device, Error> {
        let (name, path) = uri.map_or(("", ""), |uri| uri.split_once("://").unwrap_or((uri, "")));
        let is_named = !name.is_empty() && !LOCAL_ALIASES.contains(&name);
        let is_candidate = |driver: &dyn Driver| !is_named || driver.name() == name;
        let index = if path.is_empty() { Some(0) } else { path.parse().ok() };
        let Some(index) = index.filter(|_| !is_named || self.drivers().any(is_candidate)) else {
            let drivers = Text::list(self.drivers().map(|driver| driver.name()));
            return Err(Error::UnknownDriver { name: Text::new(uri.unwrap_or_default()), drivers });
        };
        let candidates = self.drivers().filter(|&driver| is_candidate(driver));
        let mut error = no_device(module, candidates.flat_map(|driver| driver.formats()));
        for driver in self.drivers {
            if is_candidate(driver) && runs(module, driver.formats()) {
                match driver.open(index) {
                    Ok(device) => return Ok(device),
                    Err(unavailable) => error = unavailable,
                }
            }
        }
        Err(error)
    }
}

/// Whether a device with `formats` can run `module`. Any can run one that has no kernels.
pub(crate) fn runs(module: &Module<'_>, formats: &[&str]) -> bool {
    let mut held = module.executable_formats().peekable();
    held.peek().is_none() || held.any(|format| formats.contains(&format))
}

pub(crate) fn no_device<'f>(
    module: &Module<'_>,
    supported: impl Iterator<Item = &'f &'f str>,
) -> Error {
    let formats = Text::list(module.executable_formats());
    Error::NoDevice { formats, supported: Text::list(supported.copied()) }
}
