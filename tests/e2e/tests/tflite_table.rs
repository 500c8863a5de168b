//! The docs list the operators that the sweep checks, which are all that the importer has.

use std::env;
use std::path::PathBuf;
use std::process::Command;

#[test]
fn the_table_of_operators_is_current() {
    let Some(tools) = env::var_os("YUREE_IREE_BIN").map(PathBuf::from) else {
        return yuree_conformance::skip("the table of operators needs YUREE_IREE_BIN");
    };
    let mut python = Command::new(tools.join("python"));
    // No bytecode may land among the sources that `yuree-compile` embeds.
    python.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-B", "-m", "generator.tflite_table"]);
    assert!(python.arg("--check").status().unwrap().success());
}
