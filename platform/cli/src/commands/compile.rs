//! `yuree compile`.

use std::io::Write;
use std::iter;
use std::path::Path;

use yuree_compile::{Backend, Job, Recipe, Shapes, Source, Targets};

use crate::failure::{Context, Failure};
use crate::flags::CompileFlags;
use crate::module_file::ModuleFile;
use crate::result_files::check_place;
use crate::{compiler, console, output_file, verification};

pub fn compile(flags: &CompileFlags) -> Result<(), Failure> {
    // The default device is spelt out, so the compiler would ignore this flag.
    if flags
        .compiler_flags
        .iter()
        .any(|it| it.to_string_lossy().starts_with("--iree-vulkan-target="))
    {
        return Err(Failure::Usage(
            "write --iree-vulkan-target=NAME as --target=vulkan=NAME".into(),
        ));
    }
    let makes_program = has_extension(&flags.output, "vmla");
    check_kind(flags, makes_program)?;
    if has_extension(&flags.model, "vmfb") {
        check_destinations(&flags.model, iter::once(&*flags.output))?;
        let module = ModuleFile::at(&flags.model, &[])?;
        module.parse()?;
        return write(&flags.output, &program_of(module.bytes(), flags)?);
    }
    let default = if flags.static_kernels.is_some() { Backend::Cpu } else { Backend::Vmla };
    let backends = if flags.driver.is_empty() { &[default] } else { &flags.driver[..] };
    let targets = Targets::new(backends, &flags.target, flags.static_kernels.is_some())?;
    for name in targets.ignored() {
        console::note(format_args!(
            "note: a vmla module runs on any target, {name} included; add --driver=cpu for native \
             kernels"
        ));
    }
    let header = flags.static_kernels.as_ref().map(|object| object.with_extension("h"));
    let extras = [&flags.static_kernels, &header, &flags.external_weights].into_iter().flatten();
    check_destinations(&flags.model, iter::once(&flags.output).chain(extras).map(|it| &**it))?;

    let source = Source::open(&flags.model)?;
    let shapes = Shapes::from_rules(&source, &flags.shape)?;
    compiler::note_choices(&source, &shapes);
    let job = Job {
        recipe: Recipe::Mended { without: flags.without_mend.clone() },
        external_weights: flags.external_weights.is_some(),
        library: flags.static_kernels.as_deref().and_then(library_name),
        flags: flags.compiler_flags.clone(),
        ..Job::with_shapes(&source, targets, shapes)
    };
    let compiler = compiler::open(&flags.tools);
    let mut compiled = compiler.compile(&job)?;
    if makes_program {
        compiled.module = program_of(&compiled.module, flags)?;
    }
    if flags.no_verify {
        console::note("Not checked, as --no_verify asks");
    } else {
        verification::check_compiled(&compiler, &job, &compiled)?;
    }

    if let Some((path, kernels)) = flags.static_kernels.as_ref().zip(compiled.kernels) {
        write(&path.with_extension("h"), &kernels.header)?;
        write(path, &kernels.object)?;
    }
    if let Some((path, weights)) = flags.external_weights.as_ref().zip(compiled.weights) {
        write(path, &weights)?;
    }
    if flags.output == Path::new("-") {
        let mut out = console::stdout();
        out.write_all(&compiled.module)?;
        return Ok(out.flush()?);
    }
    write(&flags.output, &compiled.module)
}

/// The object's name as an identifier. The compiler names the library in a mere `kernels.o`.
fn library_name(object: &Path) -> Option<String> {
    let stem = object.file_stem().filter(|&it| it != "kernels")?.to_string_lossy();
    let start = if stem.starts_with(|it: char| it.is_ascii_digit()) { "_" } else { "" };
    Some(start.to_owned() + &stem.replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// Refuses the flags that do not go with the kinds of the two files.
fn check_kind(flags: &CompileFlags, makes_program: bool) -> Result<(), Failure> {
    let is_native =
        flags.driver.iter().any(|&it| it != Backend::Vmla) || flags.static_kernels.is_some();
    let is_compiled = has_extension(&flags.model, "vmfb");
    Err(Failure::Usage(String::from(match makes_program {
        true if is_native => {
            "a .vmla program runs on vmla alone: leave out --driver and --static_kernels, or write a .vmfb"
        }
        true if flags.external_weights.is_some() => {
            "a .vmla program holds its weights: leave out --external_weights, or write a .vmfb"
        }
        true if is_compiled && !(flags.shape.is_empty() && flags.compiler_flags.is_empty()) => {
            "a .vmfb is compiled already: give --shape and the compiler's flags with the model itself"
        }
        false if is_compiled => {
            "a .vmfb is compiled already: to make a program of it, give -o FILE.vmla"
        }
        false if flags.function.is_some() => {
            "a module holds every function: --function is for -o FILE.vmla"
        }
        _ => return Ok(()),
    })))
}

#[cfg_attr(not(feature = "vmla"), expect(unused_variables))]
fn program_of(module: &[u8], flags: &CompileFlags) -> Result<Vec<u8>, Failure> {
    cfg_select! {
        feature = "vmla" => Ok(yuree_compile::program::build(module, flags.function.as_deref())?),
        _ => Err(Failure::Error("programs need the vmla driver, which this build leaves out".into())),
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let name = path.display();
    output_file::replace_with(path, bytes).context(format_args!("cannot write {name}"))?;
    console::note(format_args!("Wrote {name} ({} bytes)", bytes.len()));
    Ok(())
}

/// Finds before a long compilation that a file cannot be written, or would destroy another.
fn check_destinations<'p>(
    model: &'p Path,
    destinations: impl Iterator<Item = &'p Path>,
) -> Result<(), Failure> {
    let mut kept = vec![model];
    for path in destinations {
        check_place(path, &kept)?;
        kept.push(path);
    }
    Ok(())
}
