//! Why a value could not be read or written.

use std::io;
use std::path::PathBuf;

use yuree_core::{ElementType, TensorType};

/// Why a value could not be read or written. Each message names the cause and the way out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Core(Box<yuree_core::Error>),
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<Error> },

    #[error("a tensor of type {tensor} is over the limit of 4 GiB")]
    TooLarge { tensor: TensorType },
    #[error("this machine has no room for a tensor of {bytes} bytes")]
    NoMemory { bytes: usize },

    #[error(
        "a tensor is wanted here: write SHAPExTYPE=VALUES, as in 2x2xf32=1,2,3,4 or f32=1, or @FILE.npy"
    )]
    NotATensor,
    #[error("a file needs an @ before its name: write @{0}")]
    BareFileName(String),
    #[error("`...` stands where NumPy or PyTorch left elements out: save the array as a .npy file")]
    Elided,
    #[error("a plain {wanted} is wanted here, not {given}: write the number alone")]
    NotAScalar { wanted: ElementType, given: String },
    #[error("`{0}` is not a dimension: write sizes as whole numbers, as in 2x3xf32")]
    Dimension(String),
    #[error(
        "`{0}` is not an element type: use a name such as f32, f16, bf16, i1, i8, ui8, i32 or i64"
    )]
    UnknownType(String),
    #[error("`{text}` is not a value of type {element}, which takes {accepted}")]
    Element { text: String, element: ElementType, accepted: String },
    #[error("{tensor} takes {wanted} values, or one to repeat, but got {given}")]
    ElementCount { tensor: TensorType, wanted: usize, given: usize },

    #[error("{tensor} takes {wanted} bytes, but the file has {left} left")]
    ShortFile { tensor: TensorType, wanted: usize, left: usize },
    #[error(
        "not a .npy file: save it with numpy.save, or give raw bytes a type, as in 4xf32=@FILE"
    )]
    NotNpy,
    #[error("the archive cannot be read ({0}): save it again with numpy.savez")]
    Npz(String),
    #[error(
        "this ZIP archive holds no .npy array: if it is from torch.save, use numpy.save(FILE, tensor.numpy())"
    )]
    NoArrays,
    #[error("there is no array `{name}`: the archive holds {held}")]
    NoSuchArray { name: String, held: String },
    #[error(
        "the archive holds {held}, and not all were read: choose one as @FILE.npz:NAME, or take all as *FILE.npz"
    )]
    UnreadArrays { held: String },
    #[error(
        "only some of the arrays ({held}) have the names that the function has ({wanted}): rename the others, or give each in its place as @FILE.npz:NAME"
    )]
    PartlyNamed { held: String, wanted: String },
    #[error("the arrays are over the limit of 4 GiB together: choose one as @FILE.npz:NAME")]
    LargeArchive,
    #[error(
        "{tensor} takes {wanted} values, but the text has {given}: look for empty cells, and for commas inside numbers"
    )]
    TextCount { tensor: TensorType, wanted: usize, given: usize },
    #[error("a cell is empty: fill it in, with nan for a float that is missing")]
    EmptyCell,
    #[error("the row has {given} values, but the first has {first}: look for empty cells")]
    UnevenRow { given: usize, first: usize },
    #[error(
        "the table is {rows}x{columns}, which is not the layout of {tensor}: correct the shape, transpose the table, or put one value on each line"
    )]
    TableShape { tensor: TensorType, rows: usize, columns: usize },
    #[error("{0} for text: save the array as a .npy file")]
    LargeText(io::Error),
    #[error("line {line}: {cause}")]
    InLine { line: usize, cause: Box<Error> },
    #[error("semicolons beside commas look like decimal commas: save the numbers with points")]
    DecimalCommas,
    #[error("a text file needs its type stated, as in 2x2xf32=@FILE")]
    UntypedText,
    #[error("the text is not UTF-8: save it in that encoding")]
    NotUtf8,
    #[error("no array is left in the file")]
    NoArrayLeft,
    #[error("the .npy header is damaged ({0}): save the file again")]
    NpyHeader(String),
    #[error(
        "the array holds {0}, which no tensor can: convert it, as with array.astype(numpy.float32)"
    )]
    NpyType(String),
    #[error("the array holds {held}, not {wanted}: {advice}")]
    NpyMismatch { held: String, wanted: String, advice: String },
    #[error("a .npy file cannot hold {0}: write the raw bytes to a .bin file")]
    NotForNpy(ElementType),

    #[error("not a parameter file: save the weights as .irpa, .safetensors or .gguf, uncompressed")]
    NotParameters,
    #[error("this is a Git LFS pointer, not the weights: fetch them with `git lfs pull`")]
    LfsPointer,
    #[error("not a usable .safetensors file ({0}): copy or save it again")]
    Safetensors(String),
    #[error("not a usable .gguf file: {0}")]
    Gguf(String),
}

impl Error {
    pub(crate) fn of_text_file(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::FileTooLarge {
            Self::LargeText(error)
        } else {
            error.into()
        }
    }
}

impl From<yuree_core::Error> for Error {
    fn from(error: yuree_core::Error) -> Self {
        Self::Core(Box::new(error))
    }
}
