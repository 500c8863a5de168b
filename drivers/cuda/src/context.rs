//! A device's primary context, and handles that destroy themselves.

#![allow(unsafe_code)]

use std::sync::Arc;

use crate::Error;
use crate::api::{Api, CUcontext, CUdevice, output};
use crate::library::Library;

/// One ref to a primary context, which is the one that CUDA's runtime API uses too.
pub struct Context {
    library: Arc<Library>,
    device: CUdevice,
    pub raw: CUcontext,
}

impl Context {
    pub fn retain(library: Arc<Library>, device: CUdevice) -> Result<Arc<Self>, Error> {
        // SAFETY: the device comes from this library.
        let raw = output(|raw| unsafe { library.api.cuDevicePrimaryCtxRetain(raw, device) })?;
        Ok(Arc::new(Self { library, device, raw }))
    }

    /// Does `work` with the context current, and leaves the thread's own as it was. A runtime may
    /// move between threads, and share them with an application's other contexts.
    pub fn enter<T>(&self, work: impl FnOnce(&Api) -> Result<T, Error>) -> Result<T, Error> {
        let api = &self.library.api;
        // SAFETY: the context is retained.
        unsafe { api.cuCtxPushCurrent(self.raw) }?;
        let outcome = work(api);
        // SAFETY: the context on top is the one pushed above.
        let popped = output(|raw| unsafe { api.cuCtxPopCurrent(raw) });
        outcome.and_then(|value| popped.map(|_| value))
    }

    /// The handle that `create` writes, to be given to `destroy` in the end.
    pub fn create<T: Copy + Default>(
        self: &Arc<Self>,
        create: impl FnOnce(&Api, *mut T) -> Result<(), Error>,
        destroy: Destroy<T>,
    ) -> Result<Owned<T>, Error> {
        self.enter(|api| Ok(self.own(output(|raw| create(api, raw))?, destroy)))
    }

    fn own<T: Copy>(self: &Arc<Self>, raw: T, destroy: Destroy<T>) -> Owned<T> {
        Owned { raw, destroy, context: self.clone() }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this undoes the one retain, and each handle holds the context, so none is left.
        unsafe { self.library.api.cuDevicePrimaryCtxRelease(self.device) }.ok();
    }
}

type Destroy<T> = unsafe fn(&Api, T) -> Result<(), Error>;

/// A handle that is destroyed when it is dropped, which must be after the work that uses it.
pub struct Owned<T: Copy> {
    pub raw: T,
    destroy: Destroy<T>,
    pub context: Arc<Context>,
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is of this context, and is not used again. If the context has failed,
        // its release frees what is left.
        self.context.enter(|api| unsafe { (self.destroy)(api, self.raw) }).ok();
    }
}
