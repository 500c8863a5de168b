//! What a host with an operating system adds to the Yuree runtime.
//!
//! - [`HostMemory`] is an arena that grows, so that nobody has to pick a size.
//! - [`MappedFile`] holds a module's bytes, aligned for any kernels.
//! - [`Parameters`] does the same for weights, and [`ThreadPool`] gives devices threads.
//! - [`HostTensor`] owns a tensor, and [`npy`] and [`npz`] read and write NumPy files.
//! - [`text`] parses and prints values as IREE's tools do, and [`Tolerance`] compares them.
//!
//! ```
//! use yuree_core::{Runtime, Value};
//! use yuree_std::{HostMemory, HostTensor, MappedFile, text};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"))?;
//! let module = MappedFile::open("identity.vmfb")?;
//! let input: HostTensor = "2x2xf32=1 2 3 4.5".parse()?;
//!
//! let mut memory = HostMemory::growing()?;
//! let mut runtime = Runtime::without_device(&mut memory);
//! runtime.load(&module)?;
//! let outputs = runtime.call("identity", &[Value::Tensor(input.view())])?;
//!
//! let printed = text::display(&outputs.tensor(0)?, usize::MAX).to_string();
//! assert_eq!(printed, "2x2xf32=[1 2][3 4.5]");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compare;
mod element;
mod error;
mod float8;
mod mapped;
mod memory;
pub mod npy;
pub mod npz;
mod parameters;
mod pool;
mod reading;
mod tensor;
pub mod text;
mod value;

pub use compare::{Mismatch, Tolerance};
pub use element::interchangeable;
pub use error::Error;
pub use mapped::MappedFile;
pub use memory::HostMemory;
pub use parameters::Parameters;
pub use pool::ThreadPool;
pub use reading::{read_at_most, start_of_large_file};
pub use tensor::HostTensor;
pub use value::HostValue;
