//! Making a device, and what programs can ask it.

use yuree_core::hal::Driver;

use super::rig::{Checked, Rig, call, same, same_results};
use super::{Check, Needs};

pub const CHECKS: &[Check] = &[("answer queries", Needs::Nothing, answer_queries)];

pub fn are_listed(driver: &mut dyn Driver, index: usize) -> Checked {
    let mut descriptions = Vec::new();
    driver.devices(&mut |it| descriptions.push(it.to_owned())).map_err(|why| why.to_string())?;
    let is_described = descriptions.get(index).is_some_and(|it| !it.is_empty());
    same(&format!("whether device {index} is described"), is_described, true)?;
    let formats = driver.formats();
    let device = driver.open(index).map_err(|why| why.to_string())?;
    same("the device's list of formats", device.formats(), formats)?;
    let alignment = device.alignment();
    same("whether its alignment is allowed", alignment.is_power_of_two() && alignment <= 64, true)
}

fn answer_queries(rig: &mut Rig<'_>) -> Checked {
    let name = rig.device.identifiers().first().ok_or("the device has no identifier")?;
    let module = rig.module(&format!(
        r#"export main() -> i64, i64, i64, i32
             device = call hal.devices.get 0
             known, is_named = call hal.device.query.i64 device, "hal.device.id", "{name}"
             known, runs = call hal.device.query.i64 device, "hal.executable.format", $format
             known, runs_other = call hal.device.query.i64 device, "hal.executable.format", "other"
             known, value = call hal.device.query.i64 device, "no.such", "key"
             return is_named, runs, runs_other, known"#
    ));
    let (yes, no) = (1i64.to_le_bytes().to_vec(), vec![0; 8]);
    let results = rig.with(&module, |runtime| call(runtime, "main", &[]))?;
    same_results(&results, &[yes.clone(), yes, no, vec![0; 4]])
}
