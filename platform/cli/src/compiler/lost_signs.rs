//! Catches a fault in IREE's Vulkan backend. Where a kernel loads narrow integers packed in 32-bit
//! words, the conversion to SPIR-V widens them without their sign.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::tools::joined;
use crate::failure::{Context, Failure};

/// Makes the compiler write each kernel under `listings`, just before that conversion.
pub fn flags(listings: &Path) -> [OsString; 2] {
    [
        "--mlir-print-ir-before=iree-convert-to-spirv".into(),
        joined("--mlir-print-ir-tree-dir=", listings),
    ]
}

pub fn refuse(listings: &Path) -> Result<(), Failure> {
    // A model without kernels leaves no folder.
    let entries = WalkDir::new(listings).into_iter().flatten();
    for file in entries.filter(|entry| entry.file_type().is_file()) {
        let listing = fs::read_to_string(file.path()).context(file.path().display())?;
        if let Some(kernel) = affected_kernel(&listing) {
            return Err(Failure::Error(format!(
                "IREE compiles {kernel} wrongly for this Vulkan target: negative numbers would \
                 lose their sign\n  use another driver; for 8-bit integers, the default target works"
            )));
        }
    }
    Ok(())
}

/// The first kernel that sign-extends the result of a bit cast.
fn affected_kernel(listing: &str) -> Option<&str> {
    let (mut kernel, mut unpacked) = ("a kernel", HashSet::new());
    for line in listing.lines() {
        match Vec::from_iter(line.split_whitespace().take(4))[..] {
            ["func.func", name, ..] => {
                kernel = name.trim_matches(['@', '(', ')']);
                unpacked.clear();
            }
            [result, "=", "vector.bitcast", _] => drop(unpacked.insert(result)),
            [_, "=", "arith.extsi", operand] if unpacked.contains(operand) => return Some(kernel),
            _ => {}
        }
    }
    None
}
