//! Writes files so that a failure or a signal leaves each as it was.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::signals::Deferred;

/// As in Linux.
const MOST_LINKS: usize = 40;
/// How much is written between two looks for a signal.
const PIECE: usize = 4 << 20;

/// The one name of the regular file that `path` leads to, which need not exist yet. `None` for a
/// pipe or a device.
pub fn place_of(path: &Path) -> io::Result<Option<PathBuf>> {
    if path.is_dir() || path.file_name().is_none() {
        return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder: name a file"));
    }
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let folder = fs::canonicalize(path.with_file_name("."))?;
        path = folder.join(path.file_name().unwrap_or_default());
        // `/dev/stdout` leads there, and on to a file that the shell has open.
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok((path.is_file() || !path.exists()).then_some(path)),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// Replaces a regular file only once its new contents are complete.
pub fn replace_with(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Some(place) = place_of(path)? else { return write_stream(path, bytes) };
    let permissions = place.metadata().ok().map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let signals = Deferred::start();
    let mut partial = tempfile::Builder::new()
        .prefix(".yuree-")
        .suffix(".partial")
        .make_in(place.with_file_name("."), |path| File::create_new(path))?;
    permissions.map_or(Ok(()), |permissions| partial.as_file().set_permissions(permissions))?;
    write_whole(partial.as_file_mut(), bytes, &signals)?;
    partial.persist(place).map(drop).map_err(|failure| failure.error)
}

/// Adds all of `bytes` to a file, or none.
pub fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Some(place) = place_of(path)? else { return write_stream(path, bytes) };
    let is_new = !place.exists();
    let mut file = File::options().append(true).create(true).open(&place)?;
    // Cutting our bytes off again must not take another run's with them. Not every system locks.
    file.lock().ok();
    let (length, signals) = (file.metadata()?.len(), Deferred::start());
    write_whole(&mut file, bytes, &signals).inspect_err(|_| {
        let _ = if is_new && length == 0 { fs::remove_file(place) } else { file.set_len(length) };
    })
}

fn write_whole(file: &mut File, bytes: &[u8], signals: &Deferred) -> io::Result<()> {
    for piece in bytes.chunks(PIECE) {
        if signals.is_interrupted() {
            return Err(ErrorKind::Interrupted.into());
        }
        file.write_all(piece)?;
    }
    // Some file systems report a full disk only now.
    file.sync_data()
}

fn write_stream(path: &Path, bytes: &[u8]) -> io::Result<()> {
    File::options().append(true).open(path)?.write_all(bytes)
}
