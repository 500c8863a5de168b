//! The example runs, and reads its picture of a seven.

use std::process::Command;

#[test]
fn the_digit_is_recognised() {
    let output = Command::new(env!("CARGO_BIN_EXE_embed")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stdout), "This is a 7.\n");
}
