//! Turns a model file into a module, by driving IREE's importers and compiler.

mod cache;
mod diagnosis;
mod lost_signs;
mod on_demand;
mod processors;
pub mod shapes;
mod source;
mod targets;
mod tools;
mod unsigned;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;

use yuree_core::Module;

use crate::failure::{Context, Failure};
use crate::{console, output_file};
pub use on_demand::compile_models;
pub use shapes::ShapeRule;
pub use source::{Format, Source};
pub use targets::{Backend, Targets};
pub use tools::Tools;
use tools::{COMPILER, joined};

const COMMON_FLAGS: [&str; 3] = [
    // By default f64 becomes f32, even in the signature.
    "--iree-input-demote-f64-to-f32=false",
    // Yuree reads neither, and firmware has no room for them.
    "--iree-vm-bytecode-module-strip-source-map=true",
    "--iree-hal-executable-debug-level=0",
];

/// The compiler exports only weights that are globals, which an importer's constants are not yet.
const OUTLINE_WEIGHTS: &str =
    "--iree-preprocessing-pass-pipeline=builtin.module(iree-flow-outline-constants)";

const WEIGHTS: &str = "weights.irpa";

/// One compilation.
pub struct Job<'j> {
    pub source: &'j Source,
    /// The shape of each of the source's inputs.
    pub shapes: Vec<shapes::Dims>,
    pub targets: Targets,
    pub static_kernels: Option<&'j Path>,
    pub external_weights: Option<&'j Path>,
    pub compiler_flags: &'j [OsString],
}

impl Job<'_> {
    /// Gives the module, and writes the kernels and weights that were asked for.
    pub fn run(&self, tools: &Tools) -> Result<Vec<u8>, Failure> {
        let mut folder = tempfile::Builder::new();
        let folder = folder.prefix("yuree-").disable_cleanup(tools.verbose).tempdir();
        let folder = folder.context("cannot make a temporary folder")?;
        let folder = folder.path();

        let mut program = self.source.import(&self.shapes, tools, folder)?;
        let mut flags = self.flags(folder);
        let compile = |activity: String, input: &Path, flags: &[OsString], output: &Path| {
            let mut command = tools.command(COMPILER);
            // GPU kernels would record a path, which makes builds differ and gives folders away.
            command.stdin(File::open(input).context(input.display())?);
            command.arg("-").args(flags).arg("-o").arg(output);
            let outcome = tools.run(&activity, &mut command, self.source.format)?;
            outcome.map_err(|log| diagnosis::of_compiler(self, &log, tools, folder))
        };

        let name = self.source.name();
        if self.source.interface.unsigned_results.contains(&true) {
            let wrapped = folder.join("wrapped.mlir");
            let first_half = [&flags[..], &["--compile-to=abi".into()]].concat();
            compile(format!("Preparing {name}"), &program, &first_half, &wrapped)?;
            unsigned::restore(&wrapped, &self.source.interface.unsigned_results)?;
            flags.push("--compile-from=abi".into());
            program = wrapped;
        }
        let (output, listings) = (folder.join("module.vmfb"), folder.join("listings"));
        if self.targets.has(Backend::Vulkan) {
            flags.extend(lost_signs::flags(&listings));
        }
        compile(format!("Compiling {name} for {}", self.targets), &program, &flags, &output)?;
        lost_signs::refuse(&listings)?;

        let module = fs::read(output).context("iree-compile wrote no module")?;
        Module::parse(&module)
            .map_err(|error| format!("{error}\n  {}", tools.installation(self.source.format)))
            .context("Yuree cannot run what iree-compile wrote")?;
        self.deliver_extras(folder)?;
        Ok(module)
    }

    /// The compiler's flags. Any files that they name are in `folder`.
    pub fn flags(&self, folder: &Path) -> Vec<OsString> {
        let mut flags = Vec::from_iter(COMMON_FLAGS.map(OsString::from));
        flags.extend(self.targets.flags().iter().map(OsString::from));
        if let Some(object) = self.static_kernels {
            let object = folder.join(kernels_name(object));
            flags.push(joined("--iree-llvmcpu-static-library-output-path=", &object));
        }
        if self.external_weights.is_some() {
            // The first `=` ends an empty scope, so the path may hold one too.
            flags.push(joined("--iree-parameter-export==", &folder.join(WEIGHTS)));
            flags.push(OUTLINE_WEIGHTS.into());
        }
        let name = |flag: &OsString| flag.to_string_lossy().split('=').next().map(String::from);
        flags.retain(|ours| self.compiler_flags.iter().all(|theirs| name(theirs) != name(ours)));
        flags.extend_from_slice(self.compiler_flags);
        flags
    }

    fn deliver_extras(&self, folder: &Path) -> Result<(), Failure> {
        let mut extras = Vec::new();
        if let Some(object) = self.static_kernels {
            let made = folder.join(kernels_name(object));
            extras.push((made.with_extension("h"), object.with_extension("h"), "kernels"));
            extras.push((made, object.into(), "kernels"));
        }
        if let Some(weights) = self.external_weights {
            extras.push((folder.join(WEIGHTS), weights.into(), "weights"));
        }
        if let Some((_, destination, what)) = extras.iter().find(|(made, ..)| !made.exists()) {
            return Err(Failure::Error(format!(
                "{} has no {what} to put in {}: compile it without that flag",
                self.source.name(),
                destination.display()
            )));
        }
        for (made, destination, _) in extras {
            let name = destination.display();
            let bytes = fs::read(&made).context(made.display())?;
            output_file::replace_with(&destination, &bytes)
                .context(format_args!("cannot write {name}"))?;
            console::note(format_args!("Wrote {name} ({} bytes)", bytes.len()));
        }
        Ok(())
    }
}

/// The name that the compiler writes the object under.
fn kernels_name(object: &Path) -> OsString {
    Path::new(object.file_name().unwrap_or_default()).with_extension("o").into()
}
