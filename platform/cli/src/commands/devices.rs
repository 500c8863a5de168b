//! `yuree devices`.

use std::io::Write;

use crate::console;
use crate::drivers::{Drivers, Settings};
use crate::failure::Failure;

pub fn devices() -> Result<(), Failure> {
    let mut drivers = Drivers::new(Settings::default());
    if drivers.iter_mut().next().is_none() {
        console::note(
            "this build has no drivers: choose some with `cargo xtask build --drivers=LIST`",
        );
    }
    let mut out = console::stdout();
    for driver in drivers.iter_mut() {
        let name = driver.name();
        writeln!(out, "{name}: runs {}", driver.formats().join(", "))?;
        let mut descriptions = Vec::new();
        let listed = driver.devices(&mut |description| descriptions.push(description.to_owned()));
        for (index, description) in descriptions.iter().enumerate() {
            writeln!(out, "  {name}://{index}  {description}")?;
        }
        if let Err(reason) = listed {
            writeln!(out, "  unavailable: {reason}")?;
        }
    }
    Ok(out.flush()?)
}
