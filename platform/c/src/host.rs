//! What needs an operating system: threads, and files of weights.

#![allow(unused_variables, reason = "without one, these read no arguments")]

use core::ffi::c_char;

use crate::devices::with_feature;
use crate::handle::Handle;
use crate::status::{Failure, Status};

/// Spreads large kernels over `count` threads, of which the caller's is one. Results do not depend
/// on their number. Call it once, before adding a device or loading a program. It needs an
/// operating system.
#[unsafe(no_mangle)]
pub extern "C" fn yuree_set_threads(runtime: Option<&mut Handle>, count: usize) -> Status {
    Handle::report(runtime, |handle| {
        with_feature!("an operating system", feature = "std", {
            let count = core::num::NonZero::new(count).filter(|count| count.get() <= 1024);
            let count = count.ok_or(Failure::argument("`count` must be from 1 to 1024"))?;
            let host = &handle.devices().host;
            if host.is_settled.get() {
                return Err(Failure::state("set the threads once, before adding a device"));
            }
            let pool = yuree_std::ThreadPool::new(count)
                .map_err(|error| Failure::described(crate::status::YUREE_FAILED, error))?;
            host.pool.get_or_init(|| std::boxed::Box::new(pool));
            host.is_settled.set(true);
            Ok(())
        })
    })
}

/// Reads an `.irpa`, `.safetensors` or `.gguf` file, whose weights the modules loaded from now on
/// find under `scope`. That is usually empty, and may be null. It needs an operating system.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_add_parameters(
    runtime: Option<&mut Handle>,
    scope: *const c_char,
    path: *const c_char,
) -> Status {
    Handle::report(runtime, |handle| {
        with_feature!(
            "an operating system, and modules",
            all(feature = "std", feature = "modules"),
            {
                use crate::calls::text;
                use crate::status::{YUREE_BAD_MODULE, YUREE_INVALID_ARGUMENT};

                // SAFETY: the caller gives C strings.
                let (scope, path) = unsafe { (text(scope)?.unwrap_or_default(), text(path)?) };
                let path = path.ok_or(Failure::argument("`path` is null"))?;
                let unusable = |error| {
                    let is_unreadable = matches!(error, yuree_std::Error::Io(_));
                    let status =
                        if is_unreadable { YUREE_INVALID_ARGUMENT } else { YUREE_BAD_MODULE };
                    Failure::described(status, format_args!("{path}: {error}"))
                };
                let parameters = yuree_std::Parameters::open(scope, path).map_err(unusable)?;
                let mut places = handle.devices().host.parameters.iter();
                let place = places.find(|place| place.get().is_none());
                let place =
                    place.ok_or(Failure::state("the runtime has as many files as it can take"))?;
                handle.modules.with_runtime(|runtime| {
                    let parameters = place.get_or_init(|| parameters.into());
                    Ok(runtime.add_parameters(parameters.file().map_err(unusable)?)?)
                })
            }
        )
    })
}

/// What the runtime and its devices borrow.
#[cfg(feature = "std")]
#[derive(Default)]
pub(crate) struct Host {
    pool: core::cell::OnceCell<std::boxed::Box<yuree_std::ThreadPool>>,
    is_settled: core::cell::Cell<bool>,
    parameters: [core::cell::OnceCell<std::boxed::Box<yuree_std::Parameters>>;
        yuree_core::limits::PARAMETER_FILES],
}

#[cfg(feature = "std")]
impl Host {
    /// The threads, which cannot be set after this.
    pub fn workers(&self) -> Option<&dyn yuree_core::Workers> {
        self.is_settled.set(true);
        self.pool.get().map(|pool| &**pool as _)
    }
}
