//! Building one firmware, and what its file says of its size.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;
use object::elf::SHF_ALLOC;
use object::read::elf::{ElfFile32, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};
use yuree_compile::Backend;

use super::catalogue::{Firmware, Payload};
use super::slots::Slots;
use crate::build::YureeOption;
use crate::cross::Target;
use crate::iree::Tools;
use crate::process::Run;
use crate::workspace::Workspace;
use crate::{models, static_kernels};

pub struct Image {
    pub firmware: &'static Firmware,
    pub path: PathBuf,
    /// The modules that it holds.
    pub modules: Vec<PathBuf>,
    /// The bytes of the input and the answer that it holds with them.
    sample_bytes: u64,
    /// The program and the samples that the emulator puts in its slots.
    pub slots: Option<Slots>,
}

/// Bytes that are known without running the firmware.
pub struct Footprint {
    /// Without the modules or the program, and their sample.
    pub flash: u64,
    pub model: u64,
    /// RAM in statics other than the arena.
    pub statics: u64,
}

impl Image {
    /// Builds the firmware, or with no `yuree` only lints it. `None` if its model is not among `models`.
    pub fn make(
        workspace: &Workspace,
        firmware: &'static Firmware,
        models: &[PathBuf],
        yuree: Option<&YureeOption>,
    ) -> Result<Option<Self>> {
        let lint = yuree.is_none();
        let mut cargo = cargo(workspace, firmware, if lint { "clippy" } else { "build" })?;
        let mut modules =
            Vec::from_iter(firmware.modules.iter().map(|it| workspace.root().join(it)));
        let find = |name: &str| models.iter().find(|folder| folder.ends_with(name));
        let (folder, mut slots, mut sample_bytes) = (workspace.target("firmware"), None, 0);
        fs::create_dir_all(&folder)?;
        if let (Payload::Program(name), Some(yuree)) = (firmware.payload, yuree) {
            let Some(source) = find(name) else { return Ok(None) };
            slots = Some(Slots::of_model(workspace, source, &yuree.find(workspace)?, &folder)?);
        } else if let Payload::Stored(stem) = firmware.payload {
            slots = Some(Slots::stored(&workspace.root().join(stem)));
        } else if let Payload::Module(name) = firmware.payload {
            let Some(source) = find(name) else { return Ok(None) };
            let (tools, model) = (Tools::install(workspace)?, source.join(models::SOURCE));
            let module = if firmware.has("native") {
                let folder = static_kernels::compile(workspace, &tools, &model, "cortex-m4")?;
                cargo.env("KERNELS", folder.join(static_kernels::OBJECT));
                folder.join(models::MODULE)
            } else {
                tools.module(&model, Backend::Vmla)?
            };
            embed(&mut cargo, &module, source, &folder.join(name).with_extension("shape"))?;
            modules.push(module);
            for file in [models::INPUT, models::EXPECTED] {
                sample_bytes += fs::metadata(source.join(file))?.len();
            }
        }
        let path = folder.join(firmware.name).with_extension("elf");
        if lint {
            cargo.args(["--", "--deny=warnings"]).run()?;
        } else {
            cargo.run()?;
            fs::copy(
                folder.join(firmware.board.target).join("release").join(firmware.program),
                &path,
            )?;
        }
        Ok(Some(Self { firmware, path, modules, sample_bytes, slots }))
    }

    /// The emulator's flags that fill the slots.
    pub fn loaders(&self) -> Result<Vec<String>> {
        let Some(Slots { program, samples, .. }) = &self.slots else { return Ok(Vec::new()) };
        let bytes = fs::read(&self.path)?;
        let file = ElfFile32::<LittleEndian>::parse(&*bytes)?;
        let loader = |(symbol, path): (&str, &PathBuf)| {
            let address = file.symbol_by_name(symbol).context("the board has no slots")?.address();
            // QEMU reads a doubled comma as one that belongs to the name.
            let path = path.display().to_string().replace(',', ",,");
            Ok(["-device".into(), format!("loader,force-raw=on,addr={address},file={path}")])
        };
        let loaders = [("_program_slot", program), ("_sample_slot", samples)].map(loader);
        Ok(loaders.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn footprint(&self) -> Result<Footprint> {
        let bytes = fs::read(&self.path)?;
        let file = ElfFile32::<LittleEndian>::parse(&*bytes)?;
        let (mut flash, mut ram) = (0, 0);
        for section in file.sections() {
            let flags = section.elf_section_header().sh_flags(file.endian());
            if flags.contains(SHF_ALLOC) {
                // The first values of writable statics are in flash too.
                flash += section.file_range().map_or(0, |(_, length)| length);
                let is_static = matches!(section.name()?, ".data" | ".bss" | ".uninit");
                ram += if is_static { section.size() } else { 0 };
            }
        }
        let mut symbols = file.symbols();
        let arena = symbols.find(|symbol| symbol.name().is_ok_and(|name| name.contains("5ARENA")));
        // A `StaticArena` is its bytes and a lock, padded to their alignment.
        let arena = arena.context("the firmware has no static called ARENA")?.size() - 64;
        let modules = self.modules.iter().map(|module| Ok(fs::metadata(module)?.len()));
        let modules = modules.sum::<Result<u64>>()?;
        let program = self.slots.iter().map(|it| Ok(fs::metadata(&it.program)?.len()));
        let model = modules + program.sum::<Result<u64>>()?;
        Ok(Footprint { flash: flash - modules - self.sample_bytes, model, statics: ram - arena })
    }
}

fn cargo(workspace: &Workspace, firmware: &Firmware, subcommand: &str) -> Result<Command> {
    let mut cargo = Target::named(firmware.board.target)?.cargo(workspace, subcommand, &[])?;
    cargo
        .current_dir(workspace.root().join("examples/firmware"))
        .args(["--quiet", "--release", "--bin", firmware.program])
        .arg(format!(
            "--features={}",
            [firmware.features, firmware.board.features].concat().join(",")
        ))
        .arg(format!("--config=profile.release.opt-level={}", firmware.opt_level))
        .arg("--target-dir")
        .arg(workspace.target("firmware"));
    Ok(cargo)
}

/// Tells the firmware which files to put in flash, and writes the input's `shape` for it.
fn embed(cargo: &mut Command, module: &Path, source: &Path, shape: &Path) -> Result<()> {
    let header = npyz::NpyHeader::from_reader(fs::File::open(source.join(models::INPUT))?)?;
    let text = format!("{:?}", header.shape());
    // Writing it again would make cargo build again.
    if fs::read_to_string(shape).ok().as_ref() != Some(&text) {
        fs::write(shape, text)?;
    }
    cargo.env("MODULE", module).env("SHAPE", shape);
    cargo.env("INPUT", fs::canonicalize(source.join(models::INPUT))?);
    cargo.env("EXPECTED", fs::canonicalize(source.join(models::EXPECTED))?);
    Ok(())
}
