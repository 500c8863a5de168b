//! The program and the samples that the `any_program` firmware finds in its flash.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use yuree_compile::Backend;

use crate::build::make_program;
use crate::iree::Tools;
use crate::models;
use crate::workspace::Workspace;

pub struct Slots {
    pub program: PathBuf,
    /// A byte that counts calls, then the bytes of each call's inputs and of its right results.
    pub samples: PathBuf,
    /// The size of the model that the program was made from.
    pub source_bytes: Option<u64>,
}

impl Slots {
    /// Compiles the model in `source` into `folder`, with its one sample.
    pub fn of_model(
        workspace: &Workspace,
        source: &Path,
        yuree: &Path,
        folder: &Path,
    ) -> Result<Self> {
        let (model, name) =
            (source.join(models::SOURCE), source.file_name().context("a model has no name")?);
        let slots = Self {
            source_bytes: Some(fs::metadata(&model)?.len()),
            ..Self::stored(&folder.join(name))
        };
        fs::create_dir_all(folder)?;
        make_program(
            yuree,
            &Tools::install(workspace)?.module(&model, Backend::Vmla)?,
            None,
            &slots.program,
        )?;
        let mut samples = vec![1];
        for file in [models::INPUT, models::EXPECTED] {
            let bytes = fs::read(source.join(file))?;
            let mut elements = &bytes[..];
            npyz::NpyHeader::from_reader(&mut elements)?;
            samples.extend(elements);
        }
        fs::write(&slots.samples, samples)?;
        Ok(slots)
    }

    /// The two files that have this path, less their extensions.
    pub fn stored(stem: &Path) -> Self {
        Self {
            program: stem.with_extension("vmla"),
            samples: stem.with_extension("samples"),
            source_bytes: None,
        }
    }
}
