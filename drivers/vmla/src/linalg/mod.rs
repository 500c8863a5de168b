//! Kernels over strided memory: fills, copies and contractions.
//!
//! A [`Space`] checks the bounds of a whole loop nest once. The kernels then use raw pointers, and
//! rely on that check alone for their safety: operands that overlap can give wrong numbers, but
//! nothing worse.

mod contract;
mod grid;
mod moves;
mod pace;
mod simd;
mod space;
mod walk;

pub use contract::{Contraction, Factor, Numbers};
#[cfg(feature = "lifted")]
pub use grid::MOST_DIMS;
pub use grid::{Affine, Grid};
pub use pace::{Pace, Paused};
pub use simd::{InstructionSet, array_of};
#[cfg(feature = "lifted")]
pub use space::{Dim, MOST_OPERANDS, Operand};
pub use space::{Space, Usage};
#[cfg(feature = "microkernels")]
pub use walk::{Axis, Walker};
