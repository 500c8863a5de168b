//! The energies are 16, 4, 16, 36 and 1, so only the fourth is the second in a row over 10.

use std::process::Command;

#[test]
fn the_alarm_rings_once() {
    let output = Command::new(env!("CARGO_BIN_EXE_custom-module")).output().unwrap();
    let expected = "2: quiet\n1: quiet\n2: quiet\n3: alarm\n0.5: quiet\nAlarms: 1\n";
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{output:?}");
}
