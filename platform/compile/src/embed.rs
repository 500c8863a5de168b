//! Compiles a model from a build script.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use yuree_std::HostTensor;
use yuree_vmla::{Model, ModelError, Program};

use crate::error::Context;
use crate::{Backend, Compiler, Error, Format, Job, Reference, Shapes, Source, Targets, program};

/// Compiles `model` to a program, from a build script that then runs again when the model changes.
///
/// ```no_run
/// // In the `main` of build.rs:
/// yuree_compile::embed("keywords.tflite");
/// ```
///
/// The crate gets the constants `keywords::PROGRAM` and `keywords::ARENA_BYTES` from this line:
///
/// ```text
/// mod keywords { include!(concat!(env!("OUT_DIR"), "/keywords.rs")); }
/// ```
///
/// A `.vmfb` or `.vmla` file needs none of IREE's tools. [`Embedding`] has the options.
pub fn embed(model: impl AsRef<Path>) {
    Embedding::of(model).write();
}

/// [`embed`], with options.
///
/// ```no_run
/// yuree_compile::Embedding::of("models/v2.onnx").named("detector").with_shape("1x3x96x96").write();
/// ```
#[must_use = "it does nothing until it is written"]
pub struct Embedding {
    model: PathBuf,
    name: String,
    shapes: Vec<String>,
    function: Option<String>,
    is_checked: bool,
}

impl Embedding {
    /// The path is relative to the crate's manifest.
    pub fn of(model: impl AsRef<Path>) -> Self {
        let model = model.as_ref().to_owned();
        let name = model.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self { model, name, shapes: Vec::new(), function: None, is_checked: true }
    }

    /// Writes `NAME.rs` and `NAME.vmla`. By default the name is the model's.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// As `yuree compile --shape`, which may be repeated.
    pub fn with_shape(mut self, rule: &str) -> Self {
        self.shapes.push(rule.into());
        self
    }

    /// Chooses one of the model's several functions.
    pub fn with_function(self, name: &str) -> Self {
        Self { function: Some(name.into()), ..self }
    }

    /// Does not compare the program with the model's own runtime.
    pub fn unchecked(self) -> Self {
        Self { is_checked: false, ..self }
    }

    /// Writes the files into `OUT_DIR`, or fails the build with the reason.
    pub fn write(self) {
        let folder = env::var_os("OUT_DIR")
            .ok_or("call this from a build script")
            .context("there is no OUT_DIR");
        if let Err(error) = folder.and_then(|folder| self.write_into(Path::new(&folder))) {
            error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
            process::exit(1);
        }
    }

    /// Writes the files into `folder`.
    pub fn write_into(&self, folder: &Path) -> Result<(), Error> {
        watch(&self.model);
        let bytes =
            if Format::of_name(&self.model).is_some() { self.compile()? } else { self.convert()? };
        let arena_bytes = Program::parse(&bytes).context(self.model.display())?.arena_bytes();
        let [program, code] = ["vmla", "rs"].map(|extension| format!("{}.{extension}", self.name));
        let text = format!(
            "/// The `.vmla` program, aligned so that its weights are read at full speed.\n\
             pub const PROGRAM: &[u8] = {{\n    \
                 #[repr(align(64))]\n    \
                 struct Aligned<Bytes: ?Sized>(Bytes);\n    \
                 static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!({program:?}));\n    \
                 &FILE.0\n\
             }};\n\n\
             /// The size of arena that it needs, with its inputs, results and state.\n\
             pub const ARENA_BYTES: usize = {arena_bytes};\n"
        );
        fs::write(folder.join(&program), bytes).context(program)?;
        fs::write(folder.join(&code), text).context(code)
    }

    fn convert(&self) -> Result<Vec<u8>, Error> {
        if !self.shapes.is_empty() {
            return Err(Error::Options(
                "a compiled model's shapes are settled: name the model itself".into(),
            ));
        }
        let bytes = fs::read(&self.model).context(self.model.display())?;
        if Program::is_program(&bytes) {
            Ok(bytes)
        } else {
            program::build(&bytes, self.function.as_deref())
        }
    }

    fn compile(&self) -> Result<Vec<u8>, Error> {
        println!("cargo::rerun-if-env-changed=YUREE_IREE_BIN");
        let source = Source::open(&self.model)?;
        source.weight_files().for_each(|file| watch(&file));
        let rules = self.shapes.iter().map(|rule| rule.parse().context(rule));
        let shapes = Shapes::from_rules(&source, &rules.collect::<Result<Vec<_>, _>>()?)?;
        let (compiler, job) =
            (Compiler::default(), Job::with_shapes(&source, Targets::of(Backend::Vmla), shapes));
        let bytes = program::build(&compiler.compile(&job)?.module, self.function.as_deref())?;
        if self.is_checked && source.format() != Format::Mlir {
            let name = Program::parse(&bytes).context(source.name())?.name();
            match check(&compiler, &job, source.function_index(Some(name)).unwrap_or(0), &bytes) {
                Err(Error::NoReference(reason)) => {
                    println!("cargo::warning={} is not checked: {reason}", source.name())
                }
                outcome => outcome?,
            }
        }
        Ok(bytes)
    }
}

fn watch(file: &Path) {
    println!("cargo::rerun-if-changed={}", file.display());
}

fn check(compiler: &Compiler, job: &Job<'_>, function: usize, program: &[u8]) -> Result<(), Error> {
    let (reference, name) = (Reference::new(compiler, job)?, job.source.name());
    let mut arena = vec![0; Program::arena_bytes_of(program)];
    let mut model = Model::new(program, &mut arena).context(&name)?;
    for seed in Reference::SEEDS {
        let (trial, mut results) = (reference.seeded_trial(function, seed)?, Vec::new());
        model.reset();
        for inputs in trial.calls() {
            run(&mut model, inputs).context(&name)?;
            for index in 0..model.program().outputs().count() {
                results.push(
                    HostTensor::copy_of(&model.output_tensor(index).context(&name)?)
                        .context(&name)?,
                );
            }
        }
        if let Some(difference) = reference.difference(&trial, &results)? {
            return Err(Error::Refused(format!(
                "the program of {name} does not match {}: {difference}\n  if random inputs do not suit this model, \
                 use `Embedding::unchecked`, and `yuree verify --input`",
                reference.runtime()
            )));
        }
    }
    Ok(())
}

fn run(model: &mut Model<'_>, inputs: &[HostTensor]) -> Result<(), ModelError> {
    for (index, input) in inputs.iter().enumerate() {
        model.input_bytes_mut(index)?.copy_from_slice(input.bytes());
    }
    model.run()
}
