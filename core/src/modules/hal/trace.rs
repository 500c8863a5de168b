//! Shows the embedder the tensors that a program traces.

#![allow(unsafe_code)]

use super::Hal;
use crate::hal::BufferView;
use crate::memory::{Buffer, Kind};
use crate::vm::native::{Context, Repeated};
use crate::{Fault, Tensor, Text};

/// Receives the tensors of `flow.tensor.trace` and `--iree-flow-trace-dispatch-tensors`.
pub trait Tracer: Send {
    /// Shows tensor `index` of those that one instruction traces under `key`.
    fn trace(&mut self, key: &str, index: usize, tensor: Tensor<'_>);
}

pub(super) fn trace<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    key: Buffer<'s>,
    views: Repeated<'s, BufferView<'s>>,
) -> Result<(), Fault> {
    let Some(tracer) = &mut hal.tracer else { return Ok(()) };
    let key = Text::<250>::from_bytes(key.span().bytes());
    for (index, view) in views.enumerate() {
        let copy = Buffer::copy_of(context.store(), Kind::PRIVATE, view?.data()?)?;
        // SAFETY: nothing else has a ref to the copy, and the program is stopped here.
        let bytes = unsafe { copy.span().assume_unchanging() };
        tracer.trace(&key, index, Tensor { tensor_type: view?.tensor_type(), bytes });
        context.store().fuel().spend(bytes.len() as u64);
    }
    Ok(())
}
