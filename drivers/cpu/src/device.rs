//! The device, which is also its own driver.

#![allow(unsafe_code)]

use core::task::Poll;

use yuree_core::hal::{Device, Dispatch, Driver, Submission, Unavailable};
use yuree_core::memory::{Buffer, Handle, Object, Owned, Span, Store};
use yuree_core::{Fault, Text, Workers};

use crate::error::Failure;
use crate::executable::Executable;
use crate::library::{Libraries, Library};
use crate::{Error, Import, Loader, dispatch, processor};

const NAME: &str = "cpu";
pub(crate) const IDENTIFIERS: &[&str] = &["local", "local-sync", "local-task", NAME];
/// What kernels assume of their bindings, unless the compiler is told to assume less.
pub(crate) const ALIGNMENT: usize = 64;

/// The CPU device: runs the native kernels that its [`Loader`] finds.
pub struct Cpu<'a, L> {
    loader: L,
    libraries: Libraries,
    imports: &'a [Import<'a>],
    workers: Option<&'a dyn Workers>,
    observer: Option<&'a mut dyn Observer>,
    /// Where the dispatch that is paused goes on.
    next_workgroup: u32,
    #[cfg(feature = "messages")]
    cause: Option<Error>,
}

/// Hears of each dispatch. The driver has no clock, so timing is the observer's to do.
pub trait Observer: Send {
    /// A dispatch is about to run its first workgroup.
    fn started(&mut self) {}

    /// A dispatch of `kernel` has run its last workgroup.
    fn finished(&mut self, kernel: &str);
}

impl<'a, L: Loader> Cpu<'a, L> {
    /// A device that runs kernels on the calling thread.
    ///
    /// # Safety
    /// Kernels are machine code that runs with all the rights of this program, and checks nothing.
    /// So every module loaded on this device, and every library that `loader` finds, must be trusted
    /// as the program's own code is. What they get from inputs and from native modules must be what
    /// the model was written for: an index lies within what it indexes, and sizes that must agree
    /// do. The `vmla` driver needs none of this.
    pub const unsafe fn new(loader: L) -> Self {
        Self {
            loader,
            libraries: Libraries::new(),
            imports: &[],
            workers: None,
            observer: None,
            next_workgroup: 0,
            #[cfg(feature = "messages")]
            cause: None,
        }
    }

    /// Spreads workgroups over `workers`. Results do not depend on how many there are.
    pub fn with_workers(self, workers: &'a dyn Workers) -> Self {
        Self { workers: Some(workers), ..self }
    }

    /// Lets kernels call these functions.
    ///
    /// # Safety
    /// Each must take the parameters that kernels pass to an import of its name, on any thread.
    pub unsafe fn with_imports(self, imports: &'a [Import<'a>]) -> Self {
        Self { imports, ..self }
    }

    /// Reports each dispatch to `observer`.
    pub fn with_observer(self, observer: &'a mut dyn Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    fn load<'s>(
        &mut self,
        format: Span<'s>,
        code: Buffer<'s>,
        constants: Option<Buffer<'s>>,
    ) -> Result<Owned<'s, Executable<'s>>, Failure> {
        let format = self.loader.formats().iter().find(|known| format.equals(known));
        let (format, bytes) =
            format.zip(code.span().as_constant()).ok_or(Fault::InvalidArgument)?;
        processor::check(code.file().unwrap_or_default(), format, bytes)?;
        let store = code.object().store();
        // SAFETY: whoever made the device trusts the library, and it stays loaded until `unload`.
        let library = unsafe {
            let library = Library::query(self.loader.load(format, bytes)?)?;
            (self.libraries.add(store, library)?, library)
        };
        let constants = constants.map_or(Span::constant(&[]), Buffer::span);
        Executable::new(store, library, constants, self.imports)
    }

    fn dispatch(&mut self, dispatch: Dispatch<'_>) -> Result<Poll<()>, Failure> {
        let executable = Executable::assume(dispatch.executable()?);
        let library = self.libraries.get(executable.library()).ok_or(Fault::InvalidArgument)?;
        let (state, observer) = (dispatch.state(), &mut self.observer);
        let begin = |next: &mut u32| {
            if state.get().is_none() {
                *next = 0;
                observer.iter_mut().for_each(|observer| observer.started());
            }
        };
        let position = (&mut self.next_workgroup, begin);
        let progress =
            dispatch::run((executable, library), self.imports, dispatch, self.workers, position)?;
        if progress.is_pending() {
            // Any object marks the dispatch as begun. A new one might not fit in the arena.
            state.set(executable);
        } else if let Some(observer) = &mut self.observer {
            let name = library.kernel_name(dispatch.kernel());
            observer.finished(str::from_utf8(name).unwrap_or_default());
        }
        Ok(progress)
    }

    #[cold]
    fn report(&mut self, store: &Store<'_>, failure: Failure) -> Fault {
        match failure {
            Failure::Runtime(fault) => fault,
            Failure::Driver(error) => {
                let message = self.remember(error);
                store.report(yuree_core::Error::Device { driver: NAME, message })
            }
        }
    }

    /// Keeps `error`, and gives its message without the advice.
    #[cfg(feature = "messages")]
    fn remember<const N: usize>(&mut self, error: Error) -> Text<N> {
        use core::fmt::Write;

        let mut words = heapless::String::<256>::new();
        write!(words, "{error}").ok();
        self.cause = Some(error);
        Text::new(words.split(": ").next().unwrap_or_default())
    }

    #[cfg(not(feature = "messages"))]
    fn remember<const N: usize>(&mut self, _: Error) -> Text<N> {
        Text::default()
    }
}

impl<L: Loader> Device for Cpu<'_, L> {
    fn identifiers(&self) -> &[&str] {
        IDENTIFIERS
    }

    fn formats(&self) -> &[&str] {
        self.loader.formats()
    }

    fn query(&self, category: Span<'_>, key: Span<'_>) -> Option<i64> {
        if category.equals("hal.cpu") {
            return processor::has(key).map(i64::from);
        }
        // A program may split sums by this number, so the thread count must not show in it.
        let about_threads = category.equals("hal.device") || category.equals("hal.dispatch");
        (about_threads && key.equals("concurrency")).then_some(1)
    }

    fn alignment(&self) -> usize {
        ALIGNMENT
    }

    fn load_executable<'s>(
        &mut self,
        format: Span<'s>,
        code: Buffer<'s>,
        constants: Option<Buffer<'s>>,
    ) -> Result<Owned<'s, Object<'s>>, Fault> {
        let executable = self.load(format, code, constants);
        executable.map(Owned::assume).map_err(|failure| self.report(code.object().store(), failure))
    }

    fn find_kernel(&self, executable: Object<'_>, name: &[u8]) -> Option<u32> {
        let library = self.libraries.get(Executable::assume(executable).library())?;
        (0..library.kernel_count()).find(|&kernel| library.kernel_name(kernel) == name)
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<Poll<()>, Fault> {
        submission.run_on_host(|dispatch| {
            self.dispatch(dispatch).map_err(|failure| self.report(submission.store(), failure))
        })
    }

    fn unload(&mut self) {
        self.libraries.clear();
        self.loader.unload();
    }

    #[cfg(feature = "messages")]
    fn cause(&self) -> Option<&(dyn core::error::Error + 'static)> {
        Some(self.cause.as_ref()?)
    }
}

impl<L: Loader> Driver for Cpu<'_, L> {
    fn name(&self) -> &'static str {
        NAME
    }

    fn formats(&self) -> &'static [&'static str] {
        self.loader.formats()
    }

    fn devices(&mut self, visit: &mut dyn FnMut(&str)) -> Result<(), Unavailable<'_>> {
        visit("native kernels, for trusted modules only");
        Ok(())
    }

    fn open(&mut self, _index: usize) -> Result<&mut dyn Device, Unavailable<'_>> {
        Ok(self)
    }
}
