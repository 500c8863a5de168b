//! Turns a model file into a module, by driving IREE's importers and compiler.
//!
//! A [`Source`] is a model that has been read, a [`Job`] says what to make of it, and a
//! [`Compiler`] takes it through the stages: rewrite the model, import it, mend the IR, compile.
//! A [`Reference`] then checks the module against the model's own runtime.
//!
//! ```no_run
//! use yuree_compile::{Backend, Compiler, Job, Source, Targets};
//!
//! let source = Source::open("model.tflite")?;
//! let job = Job::new(&source, Targets::of(Backend::Vmla))?;
//! let compiled = Compiler::default().compile(&job)?;
//! std::fs::write("model.vmfb", compiled.module)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod compiler;
mod description;
mod diagnosis;
#[cfg(feature = "programs")]
mod embed;
mod error;
mod job;
mod processors;
#[cfg(feature = "programs")]
pub mod program;
mod reference;
mod shapes;
mod source;
mod stages;
mod targets;
mod worker;

pub use cache::{Cache, Entry};
pub use compiler::{Compiler, Observer};
#[cfg(feature = "programs")]
pub use embed::{Embedding, embed};
pub use error::Error;
pub use job::{Compiled, Job, Recipe, StaticKernels};
pub use reference::{Reference, Trial};
pub use shapes::{Dims, ShapeRule, Shapes};
pub use source::{Dimension, Format, Function, Port, Source};
pub use targets::{Backend, Targets};
