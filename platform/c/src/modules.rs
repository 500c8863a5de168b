//! The runtime of `.vmfb` modules. It keeps at run time the rules that Rust's borrows keep.

use core::mem;
use core::ops::Range;
use core::ptr::NonNull;

use yuree_core::{Call, Dim, Error, Export, Module, Outputs, Runtime, Step};

use crate::lifecycle::Memory;
use crate::signature::{Function, Side, Spec, YUREE_DYNAMIC};
use crate::status::{Failure, Status, YUREE_OK, YUREE_PAUSED, YUREE_UNSUPPORTED};
use crate::value::{Value, YUREE_NUMBER, YUREE_OTHER};

/// A call's inputs are gathered on the stack, of which firmware has little.
const MOST_INPUTS: usize = if cfg!(target_os = "none") { 16 } else { 1024 };

pub(crate) struct Modules {
    /// Borrows the runtime, which lies beside this, so that borrowing this does not disturb it.
    activity: Activity,
    runtime: NonNull<Runtime<'static>>,
    /// The module that was last accepted, which can be read while the runtime is borrowed.
    file: &'static [u8],
}

enum Activity {
    Idle,
    Paused(Call<'static, 'static>),
    Done(Outputs<'static>),
}

impl Modules {
    /// # Safety
    /// The runtime must outlive this, and nothing else may use it.
    pub unsafe fn new(runtime: NonNull<Runtime<'static>>) -> Self {
        Self { activity: Activity::Idle, runtime, file: &[] }
    }

    /// Lends the runtime to `action`, which ends the last call's results.
    pub fn with_runtime<T>(
        &mut self,
        action: impl FnOnce(&mut Runtime<'static>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.ensure_idle()?;
        // SAFETY: only the activity borrows the runtime, and there is none.
        action(unsafe { self.runtime.as_mut() })
    }

    /// Keeps the call that `start` makes.
    fn begin(
        &mut self,
        start: impl FnOnce(&'static mut Runtime<'static>) -> Result<Call<'static, 'static>, Error>,
    ) -> Result<(), Failure> {
        self.ensure_idle()?;
        // SAFETY: there is no activity, and the borrow lasts only as long as the new one.
        self.activity = Activity::Paused(start(unsafe { self.runtime.as_mut() })?);
        Ok(())
    }

    pub fn ensure_idle(&mut self) -> Result<(), Failure> {
        if let Activity::Paused(_) = self.activity {
            return Err(Failure::PAUSED);
        }
        self.cancel();
        Ok(())
    }

    pub fn start_load(&mut self, file: &'static [u8]) -> Result<(), Failure> {
        self.begin(|runtime| runtime.start_load(file))?;
        self.file = file;
        Ok(())
    }

    pub fn unload(&mut self) {
        (self.activity, self.file) = (Activity::Idle, &[]);
        // SAFETY: only the activity borrows the runtime, and there is none.
        unsafe { self.runtime.as_mut() }.unload();
    }

    /// # Safety
    /// The inputs' data must stay valid, and be written by nothing else, until the call ends.
    #[inline(never)]
    pub unsafe fn start(
        &mut self,
        name: Option<&str>,
        inputs: &[Value],
        arena: &Range<usize>,
    ) -> Result<(), Failure> {
        // First, since an idle runtime gives its module with no need to parse it.
        self.ensure_idle()?;
        let name = match name {
            Some(name) => name,
            None => self.export(None)?.name(),
        };
        let mut values = heapless::Vec::<_, MOST_INPUTS>::new();
        for input in inputs {
            if input.lies_in(arena) {
                return Err(Failure::INPUT_IN_ARENA);
            }
            // SAFETY: as the caller promises.
            let value = unsafe { input.as_input() }?;
            values.push(value).map_err(|_| Error::Limit { what: "inputs", most: MOST_INPUTS })?;
        }
        self.begin(|runtime| runtime.start(name, &values))
    }

    pub fn input_buffer(&self, _: usize) -> Result<*mut u8, Failure> {
        self.module()?;
        Err(Failure::Misuse(
            YUREE_UNSUPPORTED,
            "a module reads its inputs where they lie: give your own",
        ))
    }

    pub fn cancel(&mut self) {
        self.activity = Activity::Idle;
    }

    /// Gives `YUREE_OK` or `YUREE_PAUSED`.
    pub fn run(&mut self, fuel: u64) -> Result<Status, Failure> {
        let status;
        (self.activity, status) = match self.take_call()?.run(fuel)? {
            Step::Paused(call) => (Activity::Paused(call), YUREE_PAUSED),
            Step::Done(outputs) => (Activity::Done(outputs), YUREE_OK),
        };
        Ok(status)
    }

    pub fn finish(&mut self, fuel: u64) -> Result<(), Failure> {
        self.activity = Activity::Done(self.take_call()?.finish_within(fuel)?);
        Ok(())
    }

    fn take_call(&mut self) -> Result<Call<'static, 'static>, Failure> {
        match mem::replace(&mut self.activity, Activity::Idle) {
            Activity::Paused(call) => Ok(call),
            other => {
                self.activity = other;
                Err(Failure::NO_CALL)
            }
        }
    }

    pub fn output_count(&self) -> Result<usize, Failure> {
        Ok(self.outputs()?.len())
    }

    pub fn output(&self, index: usize) -> Result<Value, Failure> {
        Ok(Value::of_output(self.outputs()?.get(index)?))
    }

    fn outputs(&self) -> Result<Outputs<'_>, Failure> {
        if let Activity::Done(outputs) = self.activity {
            Ok(outputs)
        } else {
            Err(Failure::NO_RESULTS)
        }
    }

    pub fn memory(&mut self) -> Result<Memory, Failure> {
        let yuree_core::MemoryUse { used, peak, capacity, .. } =
            self.with_runtime(|runtime| Ok(runtime.memory()))?;
        Ok(Memory { used, peak, capacity })
    }

    pub fn function_count(&self) -> Result<usize, Failure> {
        Ok(self.entry_points()?.count())
    }

    pub fn function(&self, index: usize) -> Result<Function, Failure> {
        let export = self.entry_points()?.nth(index).ok_or(Failure::NO_FUNCTION)?;
        Ok(Function::new(export.name(), export.arguments().count(), export.results().count()))
    }

    pub fn spec(
        &self,
        name: Option<&str>,
        side: Side,
        index: usize,
    ) -> Result<Option<Spec>, Failure> {
        let export = self.export(name)?;
        let (kind, spec) = match side {
            Side::Input => (export.arguments().nth(index), export.input_specs().nth(index)),
            Side::Output => (export.results().nth(index), export.result_specs().nth(index)),
        };
        let name = spec.map_or("", |spec| spec.name);
        let size = |dim| if let Dim::Fixed(size) = dim { size } else { YUREE_DYNAMIC };
        Ok(kind.map(|kind| match (kind.element(), spec.and_then(|it| Some((it, it.element?)))) {
            (Some(number), _) => Spec::new(name, YUREE_NUMBER, Some(number)),
            (None, Some((spec, element))) => {
                Spec::of_tensor(name, element, spec.dims().map(size), spec.quantisation)
            }
            (None, None) => Spec::new(name, YUREE_OTHER, None),
        }))
    }

    fn module(&self) -> Result<Module<'static>, Error> {
        match self.activity {
            // SAFETY: only the activity borrows the runtime, and there is none.
            Activity::Idle => unsafe { self.runtime.as_ref() }.module().ok_or(Error::NotLoaded),
            _ => Module::parse(self.file),
        }
    }

    fn entry_points(&self) -> Result<impl Iterator<Item = Export<'static>> + use<>, Error> {
        Ok(self.module()?.exports().filter(Export::is_entry_point))
    }

    /// With no name, it is `main` or else the sole function.
    fn export(&self, name: Option<&str>) -> Result<Export<'static>, Failure> {
        let (named, mut all) =
            (self.module()?.find_export(name.unwrap_or("main")), self.entry_points()?);
        match name {
            Some(_) => named.ok_or(Failure::argument("the module has no function of that name")),
            None => named.or_else(|| all.next().filter(|_| all.next().is_none())).ok_or(
                Failure::argument("the module has no sole function or `main`: give a `name`"),
            ),
        }
    }
}
