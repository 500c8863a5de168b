//! The one arena, and the counted objects that live in it.
//!
//! Objects name each other by offset, never by address, so the arena's layout is the same on 32-bit
//! and 64-bit targets. All of it is reached through [`Cell`](core::cell::Cell)s and [`Span`]s, which
//! may overlap as a module's buffers do. A mistake in counting refs can therefore give a wrong
//! result, but cannot reach outside the arena.
//!
//! Embedders need none of this; it is for drivers and native modules.

mod allocator;
mod buffer;
mod kind;
mod object;
mod span;
mod statics;
mod store;
#[cfg(target_arch = "wasm32")]
mod wasm;

pub use buffer::Buffer;
pub use kind::Kind;
pub use object::{Handle, Object, Owned, Slot, Slots};
pub use span::Span;
pub use statics::StaticArena;
pub use store::{MemoryUse, Store};
pub(crate) use store::{Region, Root};
