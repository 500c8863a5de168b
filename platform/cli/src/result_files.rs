//! The files that `--output` names: arrays for `.npy` and `.npz`, a table for text, and else raw bytes.

use std::fs;
use std::path::{Path, PathBuf};

use yuree_core::{Tensor, Value};
use yuree_std::text::{Separator, write_table};
use yuree_std::{Error, HostValue, npy, npz};

use crate::failure::{Context, Failure};
use crate::flags::Output;
use crate::output_file::{self, place_of};

/// One file, with all the results that go to it.
pub struct ResultFile<'f> {
    path: &'f Path,
    place: Option<PathBuf>,
    is_replaced: bool,
    results: Vec<usize>,
    /// Those of its arrays, where it is an archive of all results.
    names: Vec<String>,
}

impl<'f> ResultFile<'f> {
    /// One archive of all results under their `names`, if that is what `outputs` ask for.
    pub fn archive_of_all(
        outputs: &'f [Output],
        names: Vec<String>,
        kept: &[&Path],
    ) -> Result<Option<Self>, Failure> {
        Ok(match outputs {
            [Output::Replace(path)] if is_npz(path) && !names.is_empty() => {
                let (place, results) = (check_place(path, kept)?, (0..names.len()).collect());
                Some(Self { path, place, is_replaced: true, results, names })
            }
            _ => None,
        })
    }

    /// Groups the results by file. None may be lost, and none may go to one of the `kept` files.
    pub fn plan(outputs: &'f [Output], kept: &[&Path]) -> Result<Vec<Self>, Failure> {
        let mut files = Vec::<Self>::new();
        for (index, output) in outputs.iter().enumerate() {
            let (Output::Replace(path) | Output::Append(path)) = output else { continue };
            let (place, is_replaced) =
                (check_place(path, kept)?, matches!(output, Output::Replace(_)));
            match files.iter_mut().find(|file| place.is_some() && file.place == place) {
                Some(file) if is_replaced && !(file.is_replaced && is_npz(path)) => {
                    return Err(Failure::Usage(format!(
                        "result {index} would replace result {} in {}: name another file, or \
                         append with --output=+{1}",
                        file.results[0],
                        path.display()
                    )));
                }
                Some(file) => file.results.push(index),
                None => files.push(Self {
                    path,
                    place,
                    is_replaced,
                    results: vec![index],
                    names: Vec::new(),
                }),
            }
        }
        Ok(files)
    }

    /// Writes no file unless each result has a form that its file can hold.
    pub fn write_all(files: &[Self], values: &[Value<'_>]) -> Result<(), Failure> {
        let contents =
            files.iter().map(|file| file.encode(values)).collect::<Result<Vec<_>, _>>()?;
        files.iter().zip(contents).try_for_each(|(file, bytes)| {
            let is_whole = file.is_replaced || is_npz(file.path);
            let write = if is_whole { output_file::replace_with } else { output_file::append };
            write(file.path, &bytes).context(subject(file.path))
        })
    }

    fn encode(&self, values: &[Value<'_>]) -> Result<Vec<u8>, Failure> {
        let mut bytes = match &self.place {
            Some(place) if !self.is_replaced && is_npz(self.path) && place.exists() => {
                fs::read(place).context(subject(self.path))?
            }
            _ => Vec::new(),
        };
        for &index in &self.results {
            let array = HostValue::array_of(&values[index])
                .ok_or("the result is not a tensor, a buffer or a number: print it with --output=-")
                .context(subject(self.path))?;
            let name = self.names.get(index).map_or("", String::as_str);
            bytes = add_array(self.path, bytes, name, &array).context(subject(self.path))?;
        }
        Ok(bytes)
    }
}

/// Finds before a long run that `path` cannot be written, or is one of the `kept` files.
pub fn check_place(path: &Path, kept: &[&Path]) -> Result<Option<PathBuf>, Failure> {
    let place = place_of(path).context(subject(path))?;
    if place.is_some() && kept.iter().any(|file| place_of(file).is_ok_and(|it| it == place)) {
        return Err(Failure::Usage(format!(
            "{}: that is the model, its weights or another of the outputs; \
             choose another name",
            subject(path)
        )));
    }
    Ok(place)
}

/// Adds `array` to `bytes`, in the form that the file's name asks for.
fn add_array(
    path: &Path,
    mut bytes: Vec<u8>,
    name: &str,
    array: &Tensor<'_>,
) -> Result<Vec<u8>, Error> {
    if is_npz(path) {
        return npz::append_as(bytes, name, array);
    } else if has_extension(path, "npy") {
        npy::write(&mut bytes, array)?;
    } else if let Some(separator) = Separator::of_name(path) {
        write_table(&mut bytes, array, separator)?;
    } else {
        bytes.extend_from_slice(array.bytes());
    }
    Ok(bytes)
}

fn is_npz(path: &Path) -> bool {
    has_extension(path, "npz")
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn subject(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
