//! Prepared folders made from the modules that are checked in.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const COMPILERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/compilers");

pub struct Folder(pub TempDir);

impl Folder {
    /// A folder with no programs, and an empty manifest.
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("manifest.toml"), "").unwrap();
        Self(folder)
    }

    /// Adds a release's modules as a program of that name.
    pub fn add(&self, release: &str, change_plan: impl FnOnce(&mut Value)) {
        let program = self.0.path().join(release);
        fs::create_dir(&program).unwrap();
        for module in fs::read_dir(format!("{COMPILERS}/{release}")).unwrap() {
            let module = module.unwrap();
            fs::copy(module.path(), program.join(module.file_name())).unwrap();
        }
        let plan = fs::read(format!("{COMPILERS}/plan.json")).unwrap();
        let mut plan: Value = serde_json::from_slice(&plan).unwrap();
        plan["name"] = release.into();
        change_plan(&mut plan);
        fs::write(program.join("plan.json"), plan.to_string()).unwrap();
    }

    /// Whether the run passed, and all that it printed.
    pub fn run(&self, flags: &[&str]) -> (bool, String) {
        let mut runner = Command::new(env!("CARGO_BIN_EXE_yuree-e2e"));
        runner.current_dir(&self.0).args([".", "--manifest=manifest.toml"]).args(flags);
        let output = runner.output().unwrap();
        (
            output.status.success(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }
}
