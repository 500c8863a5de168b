//! What to make of a model, and what comes of it.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;

use crate::{Backend, Error, Format, Shapes, Source, Targets};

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

pub(crate) const WEIGHTS: &str = "weights.irpa";
pub(crate) const KERNELS: &str = "kernels.o";

/// One compilation.
#[derive(Clone)]
pub struct Job<'s> {
    /// The model.
    pub source: &'s Source,
    /// The shapes of its inputs.
    pub shapes: Shapes,
    /// The drivers and processors that will run the module.
    pub targets: Targets,
    /// Whether the tools' faults are mended.
    pub recipe: Recipe,
    /// Whether the weights go in a parameter file.
    pub external_weights: bool,
    /// An identifier that the symbol of static kernels starts with, so that several models can be
    /// linked together. An MLIR module's own name comes before it.
    pub library: Option<String>,
    /// More flags for `iree-compile`, which replace the library's of the same name.
    pub flags: Vec<OsString>,
}

/// How much the library adds to what IREE's tools do.
#[derive(Clone, Debug)]
pub enum Recipe {
    /// The module that users get: mended, and with its signature.
    Mended {
        /// The names of mends to leave out, which gives wrong answers. For tests.
        without: Vec<String>,
    },
    /// What `iree-compile` makes with the targets' flags and the job's own, faults included.
    /// For MLIR, any paths in those flags must be absolute.
    Plain,
}

impl Default for Recipe {
    fn default() -> Self {
        Self::Mended { without: Vec::new() }
    }
}

/// All that a job makes.
pub struct Compiled {
    /// The contents of a `.vmfb` file.
    pub module: Vec<u8>,
    /// If the targets' kernels are static.
    pub kernels: Option<StaticKernels>,
    /// The contents of an `.irpa` file, if the weights are external.
    pub weights: Option<Vec<u8>>,
}

/// Native kernels for a program to link.
pub struct StaticKernels {
    /// An object file.
    pub object: Vec<u8>,
    /// A C header that names its one symbol.
    pub header: Vec<u8>,
}

impl<'s> Job<'s> {
    /// A job for a mended module, in which a dynamic batch is 1.
    pub fn new(source: &'s Source, targets: Targets) -> Result<Self, Error> {
        Ok(Self::with_shapes(source, targets, Shapes::from_rules(source, &[])?))
    }

    /// A job for a mended module whose inputs have `shapes`.
    pub fn with_shapes(source: &'s Source, targets: Targets, shapes: Shapes) -> Self {
        let (recipe, flags) = (Recipe::default(), Vec::new());
        Self { source, shapes, targets, recipe, external_weights: false, library: None, flags }
    }

    /// The name that the module records for its MLIR source, as that of a plain compiler does.
    pub(crate) fn recorded_name(&self) -> Option<Cow<'_, str>> {
        let is_recorded =
            matches!(self.recipe, Recipe::Plain) && self.source.format() == Format::Mlir;
        self.source.file_name().filter(|_| is_recorded)
    }

    /// The value of one of the job's own flags.
    pub(crate) fn flag(&self, name: &str) -> Option<String> {
        let mut flags = self.flags.iter().map(|flag| flag.to_string_lossy());
        let flag =
            flags.find(|flag| flag.trim_start_matches('-').split('=').next() == Some(name))?;
        flag.split_once('=')
            .map(|(_, value)| value.into())
            .or_else(|| flags.next().map(String::from))
    }

    /// The backends that there will be kernels for, which the job's own flags may add to.
    pub(crate) fn drivers(&self) -> Vec<Backend> {
        let names_vmvx = self.flags.iter().any(|flag| flag.to_string_lossy().contains("vmvx"));
        self.targets.backends().chain(names_vmvx.then_some(Backend::Vmla)).collect()
    }

    /// The compiler's flags. Any files that they name are in `folder`.
    pub(crate) fn compiler_flags(&self, folder: &Path) -> Vec<OsString> {
        let mut flags = Vec::from_iter(self.targets.flags().iter().map(OsString::from));
        if let Recipe::Mended { .. } = self.recipe {
            flags.extend(COMMON_FLAGS.map(OsString::from));
        }
        if self.targets.is_static() {
            let object = folder.join(KERNELS);
            flags.push(joined("--iree-llvmcpu-static-library-output-path=", &object));
        }
        if self.external_weights {
            // The first `=` ends an empty scope, so the path may hold one too.
            flags.push(joined("--iree-parameter-export==", &folder.join(WEIGHTS)));
            flags.push(OUTLINE_WEIGHTS.into());
        }
        let name = |flag: &OsString| flag.to_string_lossy().split('=').next().map(String::from);
        flags.retain(|ours| self.flags.iter().all(|theirs| name(theirs) != name(ours)));
        flags.extend_from_slice(&self.flags);
        flags
    }
}

/// A flag that ends with a path.
pub(crate) fn joined(flag: &str, path: &Path) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_os_str()])
}
