//! IREE's text form of values, as `iree-run-module` reads and prints it.
//!
//! | Text | Value |
//! |---|---|
//! | `7`, `0.5` | a plain number, of the type that the function takes |
//! | `2x2xf32=1 2 3 4`, `2x2xf32=[1,2][3,4]` | a tensor |
//! | `2x2xf32=1`, `2x2xf32` | a tensor of ones, or of zeros |
//! | `2x2xf32=@FILE`, `2x2xf32=+FILE` | the first or next bytes of a raw file, or array of a `.npy` |
//! | `@FILE.npy`, `+FILE.npy`, `*FILE.npy` | the first array, the next one, or all that are left |
//! | `@FILE.npz:NAME`, `*FILE.npz` | one array of an archive, or all in the order of saving |
//! | `2x2xf32=@FILE.txt` | the numbers in a `.txt`, `.csv` or `.tsv` file |
//! | `&2x2xf32` | storage for a result |
//! | `(null)`, `(ignored)` | no value |
//!
//! [`Reader`] reads all of these. Tensors that need no file also parse with [`str::parse`].

mod file;
mod names;
mod number;
mod print;
mod reader;
mod table;
mod tensor;

pub(crate) use print::display_element;
pub use print::{display, display_value};
pub use reader::Reader;
pub use table::{Separator, write_table};
