//! NumPy's `.npz` files: ZIP archives, compressed or not, of named `.npy` arrays.
//!
//! ```
//! use yuree_std::{HostTensor, npy, npz};
//!
//! let file = npz::append(Vec::new(), &"2xf32=1 2".parse::<HostTensor>()?.view())?;
//!
//! let [(name, array)] = &npz::unpack(&file, None)?[..] else { panic!() };
//! assert_eq!(name, "arr_0");
//! assert_eq!(npy::read(&mut &array[..])?.view().as_slice::<f32>()?, [1.0, 2.0]);
//! # Ok::<(), yuree_std::Error>(())
//! ```

use std::io::{Cursor, Read, Seek};

use yuree_core::Tensor;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::{Error, npy};

/// The most that one call unpacks.
pub(crate) const MAX_BYTES: u64 = 4 << 30;

/// Whether `bytes` start as a ZIP archive does.
pub fn is_npz(bytes: &[u8]) -> bool {
    matches!(bytes, [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..])
}

/// The name and `.npy` bytes of each array in the order of saving, or of the one called `only`.
pub fn unpack(bytes: &[u8], only: Option<&str>) -> Result<Vec<(String, Vec<u8>)>, Error> {
    unpack_from(Cursor::new(bytes), only)
}

pub(crate) fn unpack_from(
    source: impl Read + Seek,
    only: Option<&str>,
) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let mut archive = ZipArchive::new(source).map_err(damaged)?;
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).map_err(damaged)?;
        let path = String::from_utf8_lossy(member.name_raw());
        // macOS adds a shadow of each file to the archives that it makes.
        let name = path.strip_suffix(".npy").filter(|name| !name.starts_with("__MACOSX/"));
        members.extend(name.map(|name| (index, name.to_owned(), member.size())));
    }
    if members.is_empty() {
        return Err(Error::NoArrays);
    }
    if let Some(name) = only {
        let held = list(members.iter().map(|member| &*member.1));
        members.retain(|member| member.1 == name);
        if members.is_empty() {
            return Err(Error::NoSuchArray { name: name.into(), held });
        }
    }
    if members.iter().fold(0, |total, member| member.2.saturating_add(total)) > MAX_BYTES {
        return Err(Error::LargeArchive);
    }
    let unpack = |(index, name, size): (_, _, u64)| {
        let mut array = Vec::new();
        // One byte more reaches the end, where the checksum is tested.
        let mut member = archive.by_index(index).map_err(damaged)?.take(size + 1);
        member.read_to_end(&mut array).map_err(|error| Error::Npz(error.to_string()))?;
        Ok((name, array))
    };
    members.into_iter().map(unpack).collect()
}

/// Adds an array to an archive, or to no bytes at all, under the name that `numpy.savez` would give.
pub fn append(archive: Vec<u8>, tensor: &Tensor<'_>) -> Result<Vec<u8>, Error> {
    append_as(archive, "", tensor)
}

/// As [`append`], under `name` unless that is empty, taken, or unsafe to unpack.
pub fn append_as(archive: Vec<u8>, name: &str, tensor: &Tensor<'_>) -> Result<Vec<u8>, Error> {
    let is_usable = |name: &&str| {
        let climbs = name.split(['/', '\\']).any(|part| part == "..");
        !(name.is_empty() || climbs || name.contains(char::is_control))
    };
    let own = Some(name).filter(is_usable).map(|name| format!("{name}.npy"));
    let mut names = own.into_iter().chain((0_usize..).map(|number| format!("arr_{number}.npy")));
    let (mut writer, name) = if archive.is_empty() {
        (ZipWriter::new(Cursor::new(archive)), names.next())
    } else {
        let held = ZipArchive::new(Cursor::new(&archive)).map_err(damaged)?;
        let name = names.find(|name| held.index_for_name(name).is_none());
        (ZipWriter::new_append(Cursor::new(archive)).map_err(damaged)?, name)
    };
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    writer.start_file(name.unwrap_or_default(), options.large_file(true)).map_err(damaged)?;
    npy::write(&mut writer, tensor)?;
    Ok(writer.finish().map_err(damaged)?.into_inner())
}

/// Names for a message, in which a file's text cannot steer the terminal.
pub(crate) fn list<'n>(names: impl Iterator<Item = &'n str>) -> String {
    Vec::from_iter(names.take(20).map(|name| name.escape_debug().to_string())).join(", ")
}

fn damaged(error: ZipError) -> Error {
    Error::Npz(error.to_string())
}

#[test]
fn a_name_that_is_taken_or_climbs_out_of_its_folder_is_replaced() {
    let tensor = Tensor::new(&[1], &[7_i8]).unwrap();
    let add = |archive, name| append_as(archive, name, &tensor).unwrap();
    let archive = ["/head/y:0", "../x", "/head/y:0", ""].into_iter().fold(Vec::new(), add);
    let names = Vec::from_iter(unpack(&archive, None).unwrap().into_iter().map(|it| it.0));
    assert_eq!(names, ["/head/y:0", "arr_0", "arr_1", "arr_2"]);
}
