//! The drivers of a build, and the choice of a device among them.

use core::fmt;

use super::Device;
use crate::{Error, Module, Text, limits};

/// Upstream's names for its CPU drivers, which stand for whichever of ours runs the module.
const LOCAL_ALIASES: [&str; 2] = ["local-sync", "local-task"];
const LOCAL_DRIVERS: [&str; 2] = ["vmla", "cpu"];

/// A driver's own reason for having no device to give.
pub type Unavailable<'d> = &'d (dyn core::error::Error + 'static);

/// Why a [`Registry`] opened no device.
#[derive(Debug)]
pub enum OpenError<'d> {
    /// No device has that name, or none runs the module.
    NoMatch(Error),
    /// The driver that suits the module cannot be used on this machine.
    Unavailable {
        /// Its name.
        driver: &'static str,
        /// Its reason.
        cause: Unavailable<'d>,
    },
}

impl fmt::Display for OpenError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoMatch(error) => error.fmt(f),
            Self::Unavailable { driver, cause } => write!(f, "{driver} is unavailable: {cause}"),
        }
    }
}

impl core::error::Error for OpenError<'_> {}

/// A kind of device, with the means to list and open those that the machine has.
pub trait Driver {
    /// The name that users give to `--device`.
    fn name(&self) -> &'static str;

    /// The executable formats that its devices run.
    fn formats(&self) -> &'static [&'static str];

    /// Gives `visit` a description of each device, or says why the driver is unavailable.
    fn devices(&mut self, visit: &mut dyn FnMut(&str)) -> Result<(), Unavailable<'_>>;

    /// The device at position `index` of that list. The registry has checked that there is one,
    /// unless the driver is unavailable.
    fn open(&mut self, index: usize) -> Result<&mut dyn Device, Unavailable<'_>>;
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
    pub fn open(
        self,
        uri: Option<&str>,
        module: &Module<'_>,
    ) -> Result<&'d mut dyn Device, OpenError<'d>> {
        let (name, path) = uri.map_or(("", ""), |uri| uri.split_once("://").unwrap_or((uri, "")));
        let is_named = !name.is_empty() && !LOCAL_ALIASES.contains(&name);
        let is_candidate = |driver: &dyn Driver| match name {
            "" => true,
            _ if is_named => driver.name() == name,
            _ => LOCAL_DRIVERS.contains(&driver.name()),
        };
        let index = if path.is_empty() { Some(0) } else { path.parse().ok() };
        let Some(index) = index.filter(|_| !is_named || self.drivers().any(is_candidate)) else {
            let drivers = Text::list(self.drivers().map(|driver| driver.name()));
            let name = Text::new(uri.unwrap_or_default());
            return Err(OpenError::NoMatch(Error::UnknownDriver { name, drivers }));
        };
        let candidates = self.drivers().filter(|&driver| is_candidate(driver));
        let formats = candidates.flat_map(|driver| driver.formats());
        let mut error = OpenError::NoMatch(no_device(module, formats));
        for driver in self.drivers {
            if !is_candidate(driver) || !runs(module, driver.formats()) {
                continue;
            }
            let (name, mut count) = (driver.name(), 0);
            if driver.devices(&mut |_| count += 1).is_ok() && index >= count {
                error = OpenError::NoMatch(Error::UnknownDevice { index, count });
                continue;
            }
            match driver.open(index) {
                Ok(device) => return Ok(device),
                Err(cause) => error = OpenError::Unavailable { driver: name, cause },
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
