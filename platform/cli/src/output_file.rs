//! Results written to files: arrays for `.npy`, raw bytes for any other name.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process;

use yuree_core::Value;
use yuree_std::{HostValue, npy};

use crate::failure::{Context, Failure};

/// Replaces the file. If writing fails, the old one stays.
pub fn replace(path: &Path, value: &Value<'_>) -> Result<(), Failure> {
    save(path, value, replace_with)
}

pub fn append(path: &Path, value: &Value<'_>) -> Result<(), Failure> {
    save(path, value, |path, bytes| {
        File::options().append(true).create(true).open(path)?.write_all(bytes)
    })
}

fn save(
    path: &Path,
    value: &Value<'_>,
    write: fn(&Path, &[u8]) -> io::Result<()>,
) -> Result<(), Failure> {
    let subject = format!("cannot write {}", path.display());
    let array = HostValue::array_of(value)
        .ok_or("the result is not a tensor, a buffer or a number: print it with --output=-")
        .context(&subject)?;
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) {
        return write(path, array.bytes()).context(subject);
    }
    let mut bytes = Vec::new();
    npy::write(&mut bytes, &array).context(&subject)?;
    write(path, &bytes).context(subject)
}

fn replace_with(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let permissions = match fs::symlink_metadata(path) {
        // Renaming would replace the link, pipe or device itself.
        Ok(metadata) if !metadata.is_file() => return fs::write(path, bytes),
        Ok(metadata) if metadata.permissions().readonly() => {
            return Err(ErrorKind::PermissionDenied.into());
        }
        Ok(metadata) => Some(metadata.permissions()),
        Err(_) => None,
    };
    let partial = path.with_file_name(format!(".yuree-{}.partial", process::id()));
    let mut file = File::create_new(&partial)?;
    let written = permissions
        .map_or(Ok(()), |permissions| file.set_permissions(permissions))
        .and_then(|()| file.write_all(bytes));
    drop(file);
    written.and_then(|()| fs::rename(&partial, path)).inspect_err(|_| {
        let _ = fs::remove_file(&partial);
    })
}
