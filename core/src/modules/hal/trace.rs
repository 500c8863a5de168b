//! Shows the embedder the tensors that a program traces.

#![allow(unsafe_code)]

use core::task::Poll;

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

pub fn trace<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    key: Buffer<'s>,
    views: Repeated<'s, BufferView<'s>>,
) -> Result<Poll<()>, Fault> {
    if !cfg!(feature = "messages") || hal.tracer.is_none() {
        return Ok(Poll::Ready(()));
    }
    let key = Text::<250>::from_bytes(key.span().bytes());
    for (index, view) in views.enumerate().skip(context.progress().get() as usize) {
        let copy = hal.copy_to_host(view?.elements()?, Kind::PRIVATE)?;
        // SAFETY: nothing else has a ref to the copy, and the program is stopped here.
        let bytes = unsafe { copy.span().assume_unchanging() };
        if let Some(tracer) = &mut hal.tracer {
            tracer.trace(&key, index, Tensor { tensor_type: view?.tensor_type(), bytes });
        }
        if !context.store().fuel().spend(bytes.len() as u64) {
            context.progress().set(index as u64 + 1);
            return Ok(Poll::Pending);
        }
    }
    Ok(Poll::Ready(()))
}
