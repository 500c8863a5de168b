//! Results written to files: arrays for `.npy` and `.npz`, raw bytes for any other name.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process;

use yuree_core::{Tensor, Value};
use yuree_std::{Error, HostValue, npy, npz};

use crate::failure::{Context, Failure};

/// Replaces the file. If writing fails, the old one stays.
pub fn replace(path: &Path, value: &Value<'_>) -> Result<(), Failure> {
    save(path, value, |array| Ok(replace_with(path, &encode(path, Vec::new(), array)?)?))
}

pub fn append(path: &Path, value: &Value<'_>) -> Result<(), Failure> {
    save(path, value, |array| {
        if has_extension(path, "npz") {
            let archive = if path.exists() { fs::read(path)? } else { Vec::new() };
            return Ok(replace_with(path, &encode(path, archive, array)?)?);
        }
        let bytes = encode(path, Vec::new(), array)?;
        Ok(File::options().append(true).create(true).open(path)?.write_all(&bytes)?)
    })
}

fn save(
    path: &Path,
    value: &Value<'_>,
    write: impl FnOnce(&Tensor<'_>) -> Result<(), Error>,
) -> Result<(), Failure> {
    let subject = format!("cannot write {}", path.display());
    let array = HostValue::array_of(value)
        .ok_or("the result is not a tensor, a buffer or a number: print it with --output=-")
        .context(&subject)?;
    write(&array).context(subject)
}

/// Adds `array` to `bytes`, in the form that the file's name asks for.
fn encode(path: &Path, mut bytes: Vec<u8>, array: &Tensor<'_>) -> Result<Vec<u8>, Error> {
    if has_extension(path, "npz") {
        return npz::append(bytes, array);
    } else if has_extension(path, "npy") {
        npy::write(&mut bytes, array)?;
    } else {
        bytes.extend_from_slice(array.bytes());
    }
    Ok(bytes)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Replaces a regular file only once its new contents are complete.
pub fn replace_with(path: &Path, bytes: &[u8]) -> io::Result<()> {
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
