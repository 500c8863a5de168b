//! The device that a runtime sees.

use std::task::Poll;

use yuree_core::hal::{Device, DeviceMemory, Submission};
use yuree_core::memory::{Buffer, Handle, Object, Owned, Span, Store};
use yuree_core::{Fault, Text};

use crate::pool::Pool;
use crate::replays::Replays;
use crate::{Backend, Kernel, Place, Plan};

/// A GPU, with its kernels, its memory and the plans that it has run.
pub struct Gpu<B: Backend> {
    pub(crate) replays: Replays<B>,
    pub(crate) backend: B,
    pub(crate) executables: Vec<Vec<Kernel>>,
    pub(crate) pool: Pool,
    /// The ranges that the application lent. They outlast modules.
    pub(crate) imports: Vec<Place>,
    /// The steps not yet given to the backend, kept between submissions for its capacity.
    pub(crate) plan: Plan,
    cause: Option<B::Error>,
}

/// What stops work: a program's mistake, or the device's failure.
pub(crate) enum Stop<E> {
    Fault(Fault),
    Device(E),
}

impl<E> From<Fault> for Stop<E> {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl<B: Backend> Gpu<B> {
    /// A device that works through `backend`.
    pub fn new(backend: B) -> Self {
        Self {
            replays: Replays::new(),
            backend,
            executables: Vec::new(),
            pool: Pool::default(),
            imports: Vec::new(),
            plan: Plan::default(),
            cause: None,
        }
    }

    /// The API's own half of the device.
    pub fn backend(&self) -> &B {
        &self.backend
    }

    /// Keeps a device's error for [`Device::cause`], and reports the start of it.
    pub(crate) fn report<T>(
        &mut self,
        store: &Store<'_>,
        outcome: Result<T, Stop<B::Error>>,
    ) -> Result<T, Fault> {
        outcome.map_err(|stop| match stop {
            Stop::Fault(fault) => fault,
            Stop::Device(error) => {
                let message = Text::new(self.cause.insert(error).to_string());
                store.report(yuree_core::Error::Device { driver: B::NAME, message })
            }
        })
    }
}

impl<B: Backend> Device for Gpu<B> {
    fn identifiers(&self) -> &[&str] {
        const { &[B::NAME] }
    }

    fn formats(&self) -> &[&str] {
        B::FORMATS
    }

    fn memory(&mut self) -> Option<&mut dyn DeviceMemory> {
        Some(self)
    }

    fn load_executable<'s>(
        &mut self,
        _format: Span<'s>,
        code: Buffer<'s>,
        constants: Option<Buffer<'s>>,
    ) -> Result<Owned<'s, Object<'s>>, Fault> {
        let (store, index) = (code.object().store(), self.executables.len() as u32);
        let code = code.span().as_constant().ok_or(Fault::InvalidArgument)?;
        let constants: Vec<u8> = constants.iter().flat_map(|it| it.span().bytes()).collect();
        let kernels = self.backend.load(code, &constants).map_err(Stop::Device);
        let kernels = self.report(store, kernels)?;
        self.executables.push(kernels);
        store.create(index, 0, 0)
    }

    fn find_kernel(&self, executable: Object<'_>, name: &[u8]) -> Option<u32> {
        let mut kernels = kernels_of(&self.executables, executable).iter();
        kernels.position(|kernel| kernel.name.as_bytes() == name).map(|index| index as u32)
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<Poll<()>, Fault> {
        let outcome = self.enqueue(submission);
        self.plan.clear();
        self.report(submission.store(), outcome).map(Poll::Ready)
    }

    fn wait(&mut self, store: &Store<'_>) -> Result<(), Fault> {
        let outcome = self.backend.wait().map_err(Stop::Device);
        self.report(store, outcome)
    }

    fn unload(&mut self) {
        // A device that cannot be waited for is lost, and does no more work.
        self.backend.wait().ok();
        self.replays.clear();
        self.executables.clear();
        self.backend.unload();
        self.pool.remove_all().for_each(|block| self.backend.free(block));
    }

    fn cause(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.as_ref().map(|error| error as _)
    }
}

impl<B: Backend> Drop for Gpu<B> {
    fn drop(&mut self) {
        self.unload();
    }
}

pub(crate) fn kernels_of<'k>(all: &'k [Vec<Kernel>], executable: Object<'_>) -> &'k [Kernel] {
    all.get(executable.record::<u32>().get() as usize).map_or(&[], Vec::as_slice)
}
