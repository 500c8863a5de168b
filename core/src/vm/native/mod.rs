//! Rust functions that bytecode can import.
//!
//! A native function takes its module's state, a [`Context`] and [`Parameter`]s, and gives
//! [`Results`]. Its signature follows from those types, and is compared with the import's at load.
//!
//! ```
//! use yuree_core::vm::native::{Context, Repeated};
//! use yuree_core::{Fault, Runtime, native_module};
//!
//! struct Tally {
//!     total: i64,
//! }
//!
//! /// Imported as `tally.add`, with the signature `0CiD_I`.
//! fn add(tally: &mut Tally, _: Context, numbers: Repeated<i32>) -> Result<i64, Fault> {
//!     for number in numbers {
//!         tally.total = tally.total.wrapping_add(number?.into());
//!     }
//!     Ok(tally.total)
//! }
//!
//! native_module! {
//!     impl for Tally as "tally" {
//!         "add" => add,
//!     }
//! }
//!
//! let (mut arena, mut tally) = ([0; 1024], Tally { total: 0 });
//! let mut runtime = Runtime::without_device(&mut arena);
//! runtime.add_module(&mut tally)?;
//! # Ok::<(), yuree_core::Error>(())
//! ```

mod foreign;
mod letters;
mod values;

use core::cell::Cell;
use core::task::Poll;

use crate::Fault;
use crate::format::Import;
use crate::memory::{Handle, Slot, Store};
pub use foreign::{Foreign, ForeignType};
#[doc(hidden)]
pub use letters::Key;
pub use letters::Letters;
pub(super) use values::Site;
pub use values::{Arguments, Destinations, Ignored, Parameter, Repeated, Results};

/// A named set of native functions. [`native_module!`](crate::native_module) implements this.
pub trait NativeModule: Send {
    /// The number of the function that has the import's name and signature.
    fn find(&self, import: &Import<'_>) -> Option<u16>;

    /// Runs a function that [`NativeModule::find`] gave. If it is pending, the call pauses, and
    /// runs the function again with the same arguments when it is resumed.
    fn call(&mut self, function: u16, call: &mut NativeCall<'_>) -> Result<Poll<()>, Fault>;
}

/// What a native function can reach besides its arguments.
#[derive(Clone, Copy)]
pub struct Context<'s>(&'s Site<'s>);

impl<'s> Context<'s> {
    /// The arena and the fuel.
    pub fn store(self) -> &'s Store<'s> {
        self.0.frame.object().store()
    }

    /// A number that is zero at first, and kept while the function gives [`Poll::Pending`].
    pub fn progress(self) -> &'s Cell<u64> {
        self.0.frame.progress()
    }

    /// A ref that is null at first, and kept while the function gives [`Poll::Pending`].
    pub fn suspended(self) -> Slot<'s> {
        self.0.frame.suspended()
    }
}

/// One call of a native function, with its arguments still in the caller's registers.
pub struct NativeCall<'s>(pub(super) Arguments<'s>);

/// A Rust function that can serve as a native function of a module whose state is `State`.
pub trait NativeFunction<'s, State, Parameters> {
    /// The letters of its arguments and results.
    const LETTERS: Letters;

    /// Reads the arguments, runs the function and writes its results.
    fn invoke(self, state: &mut State, call: &mut NativeCall<'s>) -> Result<Poll<()>, Fault>;
}

macro_rules! native_functions {
    ($([$($parameter:ident)*])*) => {$(
        impl<'s, State, Function, Output, $($parameter),*>
            NativeFunction<'s, State, ($($parameter,)*)> for Function
        where
            Function: FnOnce(&mut State, Context<'s>, $($parameter),*) -> Result<Output, Fault>,
            Output: Results<'s>,
            $($parameter: Parameter<'s>,)*
        {
            const LETTERS: Letters = Letters::NONE
                $(.then($parameter::LETTERS))*
                .then(Letters::of(b'_'))
                .then(Output::LETTERS);

            #[inline]
            fn invoke(self, state: &mut State, call: &mut NativeCall<'s>) -> Result<Poll<()>, Fault> {
                let arguments = &mut call.0;
                $(#[allow(non_snake_case)] let $parameter = $parameter::read(arguments);)*
                arguments.check()?;
                let output = self(state, Context(arguments.site()), $($parameter),*)?;
                if output.is_pending() {
                    return Ok(Poll::Pending);
                }
                let refs = const { <Self as NativeFunction<'s, State, ($($parameter,)*)>>::LETTERS.leading_refs() };
                output.write(&mut arguments.destinations(refs));
                Ok(Poll::Ready(()))
            }
        }
    )*};
}
native_functions!([] [A] [A B] [A B C] [A B C D] [A B C D E] [A B C D E F] [A B C D E F G]);

/// A row in a native module's table of functions.
#[doc(hidden)]
pub struct Entry<State> {
    pub key: Key,
    pub function: fn(&mut State, &mut NativeCall<'_>) -> Outcome,
}

impl<State> Entry<State> {
    #[inline]
    pub fn call(&self, state: &mut State, call: &mut NativeCall<'_>) -> Result<Poll<()>, Fault> {
        match (self.function)(state, call) {
            Outcome::Ready => Ok(Poll::Ready(())),
            Outcome::Pending => Ok(Poll::Pending),
            Outcome::Failed(fault) => Err(fault),
        }
    }
}

/// What a native function gave, in one word: a `Result` of a `Poll` would go through memory.
#[doc(hidden)]
pub enum Outcome {
    Ready,
    Pending,
    Failed(Fault),
}

impl From<Result<Poll<()>, Fault>> for Outcome {
    #[inline(always)]
    fn from(result: Result<Poll<()>, Fault>) -> Self {
        match result {
            Ok(Poll::Ready(())) => Self::Ready,
            Ok(Poll::Pending) => Self::Pending,
            Err(fault) => Self::Failed(fault),
        }
    }
}

#[doc(hidden)]
pub const fn letters_of<'s, State, Parameters, F>(_: &F) -> Letters
where
    F: NativeFunction<'s, State, Parameters>,
{
    F::LETTERS
}

/// Defines a function that gives a table of [`Entry`]s.
#[doc(hidden)]
#[macro_export]
macro_rules! native_table {
    ($visibility:vis fn $table:ident $(<$lifetime:lifetime>)? for $state:ty as $module:literal {
        $($name:literal => $function:expr,)*
    }) => {
        $visibility fn $table<'table, $($lifetime: 'table)?>()
            -> &'table [$crate::vm::native::Entry<$state>]
        {
            const {
                &[$($crate::vm::native::Entry {
                    key: $crate::vm::native::Key::new(
                        $module,
                        $name,
                        $crate::vm::native::letters_of::<$state, _, _>(&$function),
                    ),
                    function: |state, call| {
                        $crate::vm::native::NativeFunction::invoke($function, state, call).into()
                    },
                }),*]
            }
        }
    };
}

/// Implements [`NativeModule`] from a table of names and functions.
///
/// See [`vm::native`](crate::vm::native) for an example. A name may appear with several signatures.
#[macro_export]
macro_rules! native_module {
    (impl $(<$lifetime:lifetime>)? for $state:ty as $module:literal { $($rows:tt)* }) => {
        const _: () = {
            use ::core::task::Poll;
            use $crate::vm::native::{Key, NativeCall, NativeModule};

            $crate::native_table! { fn table $(<$lifetime>)? for $state as $module { $($rows)* } }

            impl $(<$lifetime>)? NativeModule for $state {
                fn find(&self, import: &$crate::format::Import<'_>) -> Option<u16> {
                    let key = Key::of(import);
                    table().iter().position(|entry| entry.key == key).map(|index| index as u16)
                }

                fn call(
                    &mut self,
                    function: u16,
                    call: &mut NativeCall<'_>,
                ) -> ::core::result::Result<Poll<()>, $crate::Fault> {
                    let entry = table().get(usize::from(function));
                    entry.ok_or($crate::Fault::AbsentImport)?.call(self, call)
                }
            }
        };
    };
}
