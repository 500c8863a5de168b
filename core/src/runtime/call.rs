//! A call in progress.

#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::task::Poll;

use super::{Activity, Outputs, Runtime, Value, inputs, outputs};
use crate::memory::Root;
use crate::vm::{Breakpoints, Fiber};
use crate::{Error, Export, Fault, log};

/// A call that has yet to finish. Dropping it abandons the call and frees all that it held; globals
/// keep what it had written.
///
/// ```
/// use yuree_core::{Runtime, Step, Tensor};
///
/// # let module = include_bytes!("../../../examples/digits/digits.vmfb");
/// # let (mut arena, mut device) = ([0; 32 * 1024], yuree_vmla::Vmla::new());
/// # let mut runtime = Runtime::new(&mut arena, &mut device);
/// # runtime.load(module)?;
/// # let image = Tensor::new(&[8, 8], &[0.0f32; 64])?;
/// let mut call = runtime.start("predict", &[image.into()])?;
/// let mut pauses = 0;
/// let outputs = loop {
///     match call.run(100)? {
///         Step::Done(outputs) => break outputs,
///         Step::Paused(paused) => call = paused,
///     }
///     pauses += 1; // Feed the watchdog here.
/// };
/// assert!(pauses > 0 && outputs.len() == 2);
/// # Ok::<(), yuree_core::Error>(())
/// ```
#[must_use = "a call does nothing until it is run"]
pub struct Call<'r, 'a> {
    /// `None` only on the way out of a call that is done.
    runtime: Option<&'r mut Runtime<'a>>,
    /// The inputs may be cells that the caller shares, so the call stays on the caller's thread.
    inputs: PhantomData<Value<'r>>,
}

/// Where a slice of fuel took a [`Call`].
#[must_use]
pub enum Step<'r, 'a> {
    /// The fuel ran out, or the program yielded.
    Paused(Call<'r, 'a>),
    /// The function returned these results.
    Done(Outputs<'r>),
}

impl<'r, 'a> Call<'r, 'a> {
    pub(super) fn new(runtime: &'r mut Runtime<'a>) -> Self {
        Self { runtime: Some(runtime), inputs: PhantomData }
    }

    pub(super) fn with_inputs(
        runtime: &'r mut Runtime<'a>,
        export: &Export<'_>,
        inputs: &[Value<'r>],
    ) -> Result<Self, Error> {
        runtime.activity = Activity::Calling;
        let mut call = Self::new(runtime);
        let Runtime { store, natives, .. } = call.runtime();
        let mut regions = inputs::Regions::new(inputs);
        for (region, bytes) in inputs.iter().filter_map(|input| regions.next(input)) {
            // SAFETY: the bytes live for `'r`, as this handle does, and it ends the borrows when it
            // is done or dropped. If it is leaked instead, `Runtime::settle` ends them before any
            // buffer is read. Neither this handle nor a `TensorMut` can leave the thread.
            unsafe { store.borrow(region, bytes) };
        }
        match inputs::pass(store, &mut natives.builtins.hal, export, inputs) {
            Ok(()) => Ok(call),
            Err(fault) => Err(store.explain(fault)),
        }
    }

    /// Runs for about `fuel` instructions, inside kernels too. Any amount above zero makes progress.
    pub fn run(mut self, fuel: u64) -> Result<Step<'r, 'a>, Error> {
        self.runtime().store.fuel().set(fuel);
        Ok(match self.advance()? {
            Poll::Pending => Step::Paused(self),
            Poll::Ready(()) => Step::Done(self.into_outputs()),
        })
    }

    /// What the last slice left of its fuel, which is none unless the program yielded.
    pub fn fuel_left(&self) -> u64 {
        self.runtime.as_ref().map_or(0, |runtime| runtime.store.fuel().left())
    }

    /// Runs to the end, however long that takes.
    pub fn finish(mut self) -> Result<Outputs<'r>, Error> {
        self.complete(None)?;
        Ok(self.into_outputs())
    }

    /// Runs to the end, or fails with [`Error::OutOfFuel`] once `fuel` is spent.
    pub fn finish_within(mut self, fuel: u64) -> Result<Outputs<'r>, Error> {
        self.complete(Some(fuel))?;
        Ok(self.into_outputs())
    }

    pub(super) fn complete(&mut self, fuel: Option<u64>) -> Result<(), Error> {
        // No machine lives to spend the largest budget.
        self.runtime().store.fuel().set(fuel.unwrap_or(u64::MAX));
        while self.advance()?.is_pending() {
            if self.runtime().store.fuel().is_empty() {
                return Err(Error::OutOfFuel);
            }
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<Poll<()>, Error> {
        let runtime = self.runtime();
        run_fiber(runtime).map_err(|fault| {
            let error = runtime.explain(fault);
            log::debug!("the call failed: {}", error);
            error
        })
    }

    #[expect(clippy::expect_used, reason = "no module has a say in this")]
    pub(super) fn runtime(&mut self) -> &mut Runtime<'a> {
        self.runtime.as_mut().expect("only a finished call gives its runtime up")
    }

    fn into_outputs(mut self) -> Outputs<'r> {
        self.runtime.take().map_or(Outputs::NONE, Outputs::of)
    }
}

fn run_fiber(runtime: &mut Runtime<'_>) -> Result<Poll<()>, Fault> {
    let store = &runtime.store;
    let fiber = Fiber(store.root(Root::Call));
    if fiber.frame().is_some()
        && (store.fuel().is_empty()
            || fiber.run(&mut runtime.natives.all(), &mut Breakpoints::default())?.is_pending())
    {
        return Ok(Poll::Pending);
    }
    conclude(runtime)
}

#[inline(never)]
fn conclude(runtime: &mut Runtime<'_>) -> Result<Poll<()>, Fault> {
    let export = cfg_select! {
        target_os = "none" => None,
        _ => runtime.recent.as_ref().map(|callee| &callee.export),
    };
    let hal = &mut runtime.natives.builtins.hal;
    hal.wait_for_devices(&runtime.store)?;
    inputs::release(&mut runtime.store, hal)?;
    outputs::prepare(&runtime.store, hal, export)?;
    runtime.activity = Activity::Idle;
    Ok(Poll::Ready(()))
}

impl Drop for Call<'_, '_> {
    fn drop(&mut self) {
        let Some(runtime) = self.runtime.as_mut().filter(|it| it.activity != Activity::Idle) else {
            return;
        };
        if runtime.activity == Activity::Calling {
            runtime.store.root(Root::Call).clear();
            // Nobody is left to tell if an input that a global holds finds no room: it turns empty.
            inputs::release(&mut runtime.store, &mut runtime.natives.builtins.hal).ok();
            runtime.activity = Activity::Idle;
        }
        runtime.settle();
    }
}
