//! `yuree compile`.

use std::io::Write;
use std::iter;
use std::path::Path;

use yuree_compile::{Backend, Job, Recipe, Shapes, Source, Targets};

use crate::failure::{Context, Failure};
use crate::flags::CompileFlags;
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
    let compiled = compiler.compile(&job)?;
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
