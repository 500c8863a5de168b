//! The C library, in `examples/cmake` copied out of the checkout.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use super::User;
use crate::cross::Target;
use crate::drivers::Drivers;
use crate::library::Library;
use crate::process::Run;

const EXAMPLE: &str = "examples/cmake";

/// One build of the bare-metal library, with limits a little above its figures in the docs.
struct Variant {
    name: &'static str,
    format: &'static str,
    without: &'static [&'static str],
    most_flash: u64,
    most_stack: u64,
}

const VARIANTS: [Variant; 2] = [
    Variant {
        name: "int8-programs",
        format: "",
        without: &["modules", "f32", "f64", "general", "messages"],
        most_flash: 34 << 10,
        most_stack: 1536,
    },
    Variant {
        name: "modules",
        format: "MODULE",
        without: &[],
        most_flash: 336 << 10,
        most_stack: 15 << 10,
    },
];

pub fn check_host(user: &User<'_>, outside: &Path) -> Result<()> {
    let (target, package) = (Target::host()?, outside.join("package"));
    let library = Library { target: &target, drivers: &Drivers::all().on(&target)?, without: &[] };
    library.install(user.workspace, "dev", &package)?;
    user.start_project(EXAMPLE, outside)?;
    let build = build(user, outside, &package, "", &[])?;
    let printed = Command::new(build.join("scores")).read()?;
    user.check_scores("a CMake project", "tflite", &printed)?;

    let mut pkg_config = Command::new("pkg-config");
    pkg_config.env("PKG_CONFIG_PATH", &package).args(["--cflags", "--libs", "yuree"]);
    let flags = shlex::split(&pkg_config.read()?).context("cannot read pkg-config's flags")?;
    let generated = build.join("yuree-models/scores");
    Command::new("cc")
        .current_dir(outside)
        .args(["-Wall", "-Wextra", "-Werror", "scores.c", "host.c", "-I"])
        .args([&generated, &generated.join("model.c")])
        .args(flags)
        .run()?;
    let printed = Command::new(outside.join("a.out")).env("LD_LIBRARY_PATH", &package).read()?;
    user.check_scores("a program built with pkg-config", "tflite", &printed)
}

pub fn check_firmware(user: &User<'_>, outside: &Path) -> Result<()> {
    let target = Target::named("thumbv7em-none-eabihf")?;
    let drivers = "vmla".parse().map_err(anyhow::Error::msg)?;
    for Variant { name, format, without, most_flash, most_stack } in VARIANTS {
        let (project, subject) = (outside.join(name), format!("C firmware for {name}"));
        let (package, without) = (project.join("package"), without.iter().map(|&it| it.into()));
        let library =
            Library { target: &target, drivers: &drivers, without: &Vec::from_iter(without) };
        library.install(user.workspace, "release", &package)?;
        user.start_project(EXAMPLE, &project)?;
        let build =
            build(user, &project, &package, format, &["--toolchain=cortex-m4/toolchain.cmake"])?;

        let printed = run_on_cortex_m4(&build.join("scores"))?;
        user.check_scores(&subject, "tflite", &printed)?;
        let stack = printed.lines().find_map(|line| line.strip_prefix("stack: "));
        let stack: u64 = stack.context("the firmware printed no stack")?.parse()?;
        let flash = flash_without_model(&build)?;
        eprintln!("  It takes {flash} bytes of flash without the model, and {stack} of stack.");
        ensure!(
            flash <= most_flash && stack <= most_stack,
            "{subject} may take {most_flash} bytes of flash and {most_stack} of stack"
        );
    }
    Ok(())
}

/// What a firmware prints through semihosting.
fn run_on_cortex_m4(image: &Path) -> Result<String> {
    let output = Command::new("timeout")
        .args(["120", "qemu-system-arm", "-machine", "mps2-an386", "-display", "none"])
        .args(["-serial", "none", "-monitor", "none", "-semihosting", "-kernel"])
        .arg(image)
        .output()
        .context("cannot start QEMU")?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "the firmware failed, and printed:\n{printed}");
    Ok(printed)
}

fn build(
    user: &User<'_>,
    project: &Path,
    package: &Path,
    format: &str,
    flags: &[&str],
) -> Result<PathBuf> {
    let tools = user.tools()?;
    let cmake = || {
        let mut cmake = Command::new("cmake");
        cmake.current_dir(project).env("YUREE_IREE_BIN", tools.bin());
        cmake
    };
    cmake()
        .args(["-B", "build", "-DCMAKE_BUILD_TYPE=MinSizeRel", &format!("-DFORMAT={format}")])
        .arg(format!("-Dyuree_DIR={}", package.display()))
        .arg(format!("-DYUREE_COMMAND={}", user.yuree()?.display()))
        .args(flags)
        .read()?;
    cmake().args(["--build", "build"]).read()?;
    Ok(project.join("build"))
}

fn flash_without_model(build: &Path) -> Result<u64> {
    let (image, binary) = (build.join("scores"), build.join("scores.bin"));
    Command::new("arm-none-eabi-objcopy").arg("-Obinary").args([&image, &binary]).run()?;
    let models =
        ["vmfb", "vmla"].map(|it| build.join("yuree-models/scores/model").with_extension(it));
    let model = models.iter().find_map(|it| fs::metadata(it).ok()).context("there is no model")?;
    Ok(fs::metadata(binary)?.len() - model.len())
}
