//! The embedding interface: load a module, call its functions, read their results.

mod call;
mod feedback;
mod inputs;
mod outputs;
mod value;

use crate::hal::{Device, no_device, runs};
use crate::memory::{Buffer, Kind, MemoryUse, Region, Root, Span, Store};
use crate::modules::{Builtins, absent_feature};
use crate::vm::native::NativeModule;
use crate::vm::{Fiber, Frame, Instance};
use crate::{Error, Export, Fault, Module, Text, limits, log};
pub use call::{Call, Step};
pub use outputs::Outputs;
pub use value::Value;

/// The export that sets a module's globals up.
const INITIALISER: &str = "__init";

/// Runs one module at a time, out of one arena.
///
/// ```
/// use yuree_core::{Runtime, Tensor};
///
/// # let module = include_bytes!("../../../examples/digits/digits.vmfb");
/// let (mut arena, mut device) = ([0; 32 * 1024], yuree_vmla::Vmla::new());
/// let mut runtime = Runtime::new(&mut arena, &mut device);
/// runtime.load(module)?;
///
/// let image = Tensor::new(&[8, 8], &[0.0f32; 64])?;
/// let outputs = runtime.call("predict", &[image.into()])?;
/// let probabilities: &[f32] = outputs.slice(1)?;
/// assert!((probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-5);
/// # Ok::<(), yuree_core::Error>(())
/// ```
pub struct Runtime<'a> {
    store: Store<'a>,
    natives: Natives<'a>,
    file: &'a [u8],
    activity: Activity,
    /// The function called last. Finding it again takes a twentieth of the shortest calls.
    #[cfg(not(target_os = "none"))]
    recent: Option<inputs::Callee<'a>>,
}

/// What a [`Call`] is doing. If the runtime sees anything but `Idle`, that handle was leaked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    Idle,
    Loading,
    Calling,
}

#[derive(Default)]
struct Natives<'a> {
    builtins: Builtins<'a>,
    added: heapless::Vec<&'a mut dyn NativeModule, { limits::NATIVE_MODULES }>,
}

impl Natives<'_> {
    /// All native modules, in the order that imports are linked against.
    fn all(&mut self) -> heapless::Vec<&mut dyn NativeModule, { limits::NATIVE_MODULES + 1 }> {
        let added = self.added.iter_mut().map(|module| &mut **module as &mut dyn NativeModule);
        core::iter::once(&mut self.builtins as &mut dyn NativeModule).chain(added).collect()
    }
}

impl<'a> Runtime<'a> {
    /// A runtime that runs kernels on `device` and takes all its memory from `arena`.
    ///
    /// It uses up to 4 GiB, from the first address that is a multiple of 64, and touches only as
    /// much as it needs.
    pub fn new(arena: &'a mut [u8], device: &'a mut dyn Device) -> Self {
        Self::with(arena, Some(device))
    }

    /// A runtime for programs that have no kernels, or whose devices are added afterwards.
    pub fn without_device(arena: &'a mut [u8]) -> Self {
        Self::with(arena, None)
    }

    /// Here and below, `inline(never)` keeps large temporaries out of the embedder's stack frame,
    /// which stays under every call.
    #[inline(never)]
    fn with(arena: &'a mut [u8], device: Option<&'a mut dyn Device>) -> Self {
        let mut natives = Natives::default();
        if let Some(device) = device {
            natives.builtins.hal.add_device(device);
        }
        Self {
            store: Store::new(arena),
            natives,
            file: &[],
            activity: Activity::Idle,
            #[cfg(not(target_os = "none"))]
            recent: None,
        }
    }

    /// Adds a device for modules loaded from now on. A module takes the first that suits it.
    pub fn add_device(&mut self, device: &'a mut dyn Device) -> Result<(), Error> {
        let too_many = Error::Limit { what: "devices", most: limits::DEVICES };
        self.natives.builtins.hal.add_device(device).then_some(()).ok_or(too_many)
    }

    /// Lets modules loaded from now on import the functions of `module`.
    pub fn add_module(&mut self, module: &'a mut dyn NativeModule) -> Result<(), Error> {
        let too_many = Error::Limit { what: "native modules", most: limits::NATIVE_MODULES };
        self.natives.added.push(module).map_err(|_| too_many)
    }

    /// Sends the tensors that programs trace to `tracer`. Without one they are dropped.
    #[cfg(feature = "messages")]
    pub fn set_tracer(&mut self, tracer: &'a mut dyn crate::Tracer) {
        self.natives.builtins.hal.tracer = Some(tracer);
    }

    /// Sends what programs print through the `strings` module to `console`.
    #[cfg(feature = "strings")]
    pub fn set_console(&mut self, console: &'a mut (dyn core::fmt::Write + Send)) {
        self.natives.builtins.console = Some(console);
    }

    /// Lets modules loaded from now on read the parameters in `file`. Where several files of one
    /// scope have a name, the first counts.
    #[cfg(feature = "parameters")]
    pub fn add_parameters(
        &mut self,
        file: crate::parameters::ParameterFile<'a>,
    ) -> Result<(), Error> {
        let too_many = Error::Limit { what: "parameter files", most: limits::PARAMETER_FILES };
        let files = &mut self.natives.builtins.parameters;
        files.push(file).map_err(|_| too_many)?;
        self.store.map(Region::parameters(files.len() - 1), file.bytes);
        Ok(())
    }

    /// Verifies the module in `file`, and runs its initialiser. The file is used in place.
    ///
    /// The new module takes the old one's place in the arena. A file that is no whole module leaves
    /// the old one loaded; after any later error, none is.
    pub fn load(&mut self, file: &'a [u8]) -> Result<(), Error> {
        self.start_load(file)?.finish().map(drop)
    }

    /// As [`Runtime::load`], with the initialiser as a call that can be given fuel. The module is
    /// loaded once that call is done.
    #[inline(never)]
    pub fn start_load(&mut self, file: &'a [u8]) -> Result<Call<'_, 'a>, Error> {
        let module = Module::parse(file)?;
        self.unload();
        self.start_module(&module, file, Region::MODULE)
    }

    /// Loads the module in `file` on top of those that are loaded, so that it can import their
    /// exports. Calls then go to this module. If it fails to load, none stays loaded.
    #[cfg(feature = "linking")]
    pub fn link(&mut self, file: &'a [u8]) -> Result<(), Error> {
        self.start_link(file)?.finish().map(drop)
    }

    /// As [`Runtime::link`], with the initialiser as a call that can be given fuel.
    #[cfg(feature = "linking")]
    pub fn start_link(&mut self, file: &'a [u8]) -> Result<Call<'_, 'a>, Error> {
        self.settle();
        let Ok(top) = self.store.root(Root::Instance).require::<Instance>() else {
            return self.start_load(file);
        };
        let count = top.modules_below().count() + 1;
        if count == limits::MODULES {
            return Err(Error::Limit { what: "linked modules", most: limits::MODULES });
        }
        self.start_module(&Module::parse(file)?, file, Region::linked(count))
    }

    fn start_module(
        &mut self,
        module: &Module<'a>,
        file: &'a [u8],
        region: Region,
    ) -> Result<Call<'_, 'a>, Error> {
        self.store.map(region, file);
        self.use_file(file);
        self.activity = Activity::Loading;
        log::debug!("loading a module of {=usize} bytes", file.len());
        let mut call = Call::new(self);
        match call.runtime().instantiate(module, region) {
            Ok(()) => Ok(call),
            Err(fault) => Err(call.runtime().store.explain(fault)),
        }
    }

    fn instantiate(&mut self, module: &Module<'a>, region: Region) -> Result<(), Fault> {
        let store = &self.store;
        let natives = self.natives.all();
        let is_missing = |import: &_| natives.iter().all(|native| native.find(import).is_none());
        if let Some(feature) =
            module.imports().filter(is_missing).find_map(|it| absent_feature(&it))
        {
            return Err(store.report(Error::MissingFeature { feature }));
        }
        let file = Buffer::over(store, Kind::PRIVATE, region)?;
        let below = store.root(Root::Instance).require().ok();
        let instance = Instance::on_top_of(below, *file, &natives)?;
        // The `inline-static` execution model puts the kernels in the program.
        #[cfg(feature = "inline")]
        if module.imports().any(|import| import.name.starts_with("hal_inline.")) {
            crate::vm::check_narrow_integers(store, module)?;
        }
        instance.keep_spare_constant(*file)?;
        store.root(Root::Instance).set(*instance);
        if let Some(initialiser) = module.find_export(INITIALISER) {
            Fiber(store.root(Root::Call)).start(Frame::new(*instance, initialiser.function())?);
        }
        Ok(())
    }

    /// Drops the module and everything else in the arena.
    pub fn unload(&mut self) {
        self.store.reset();
        self.natives.builtins.hal.unload();
        #[cfg(feature = "parameters")]
        for (index, file) in self.natives.builtins.parameters.iter().enumerate() {
            self.store.map(Region::parameters(index), file.bytes);
        }
        self.use_file(&[]);
        self.activity = Activity::Idle;
    }

    fn use_file(&mut self, file: &'a [u8]) {
        self.file = file;
        #[cfg(not(target_os = "none"))]
        self.recent.take();
    }

    /// The loaded module's tables.
    pub fn module(&self) -> Option<Module<'a>> {
        let instance: Instance = self.store.root(Root::Instance).require().ok()?;
        let is_ready = self.activity != Activity::Loading;
        is_ready.then(|| Module::from_layout(self.file, *instance.module().layout()))
    }

    /// The bytes of the loaded module's globals that are not refs.
    #[doc(hidden)]
    pub fn global_numbers(&self) -> Span<'_> {
        let instance = self.store.root(Root::Instance).require::<Instance>();
        instance.map_or(Span::constant(&[]), |it| it.globals(&it.module()))
    }

    /// Calls an exported function and runs it to its end.
    ///
    /// Tensors are borrowed, not copied. If the function keeps one in a global or returns it, that
    /// one is copied into the arena when the call ends.
    pub fn call(&mut self, function: &str, inputs: &[Value<'_>]) -> Result<Outputs<'_>, Error> {
        self.start(function, inputs)?.complete(None)?;
        Ok(Outputs::of(self))
    }

    /// Prepares a call that runs in slices of fuel. The inputs stay borrowed until it ends.
    #[inline(never)]
    pub fn start<'r>(
        &'r mut self,
        function: &str,
        inputs: &[Value<'r>],
    ) -> Result<Call<'r, 'a>, Error> {
        if self.activity == Activity::Idle && feedback::is_wanted(inputs) {
            self.tidy();
        } else {
            self.settle();
        }
        let callee = cfg_select! {
            target_os = "none" => inputs::Callee::new(self.export(function)?),
            _ => match self.recent {
                Some(callee) if callee.export.name() == function => callee,
                _ => *self.recent.insert(inputs::Callee::new(self.export(function)?)),
            },
        };
        callee.check(&self.store, inputs)?;
        log::debug!("calling {=str}", function);
        Call::with_inputs(self, &callee.export, inputs)
    }

    #[inline(always)]
    fn export(&self, function: &str) -> Result<Export<'a>, Error> {
        let module = self.module().ok_or(Error::NotLoaded)?;
        module.find_export(function).ok_or_else(|| {
            let exports = module.exports().filter(|it| it.is_public()).map(|it| it.name());
            Error::UnknownFunction { name: Text::new(function), exports: Text::list(exports) }
        })
    }

    /// How much of the arena is taken. The last call's results are freed first.
    pub fn memory(&mut self) -> MemoryUse {
        self.settle();
        self.store.usage()
    }

    /// Moves the arena to `start`, from where it grows the instance's memory as it fills, to at
    /// most `most_bytes`. The module stays loaded, with its state.
    ///
    /// # Safety
    /// `start` must be a multiple of 64. Nothing else may use the `most_bytes` from there while the
    /// arena does, though they may overlap the old arena. No device may have memory of its own.
    #[cfg(target_arch = "wasm32")]
    #[allow(unsafe_code)]
    pub unsafe fn move_arena(&mut self, start: *mut u8, most_bytes: usize) -> Result<(), Error> {
        self.settle();
        // SAFETY: as the caller promises.
        unsafe { self.store.move_arena(start, most_bytes) }?;
        // Devices know what they keep by its address.
        self.natives.builtins.hal.devices.iter_mut().for_each(|device| device.unload());
        Ok(())
    }

    /// A device's own account of the last [`Error::Device`], such as a kernel compiler's log.
    pub fn device_error(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.natives.builtins.hal.devices.iter().find_map(|device| device.cause())
    }

    /// Frees what the last call left.
    fn settle(&mut self) {
        match self.activity {
            Activity::Idle => {}
            Activity::Loading => self.unload(),
            Activity::Calling => inputs::forget(&mut self.store),
        }
        self.activity = Activity::Idle;
        self.store.root(Root::Call).clear();
        self.tidy();
    }

    fn tidy(&mut self) {
        #[cfg(feature = "device-memory")]
        self.natives.builtins.hal.release_unused(&self.store);
        self.store.sort_free_blocks();
    }

    /// The error for `fault`. An initialiser that finds no device says so only in compiler terms,
    /// so that case is worked out here.
    fn explain(&mut self, fault: Fault) -> Error {
        let error = self.store.explain(fault);
        #[cfg(not(target_os = "none"))]
        if let Some((index, given)) = self.natives.builtins.hal.refused_input.take()
            && let Some(spec) =
                self.recent.and_then(|it| it.export.input_specs().nth(index as usize))
            && let Some(refusal) = spec.refusal(index as usize, &given)
        {
            return refusal;
        }
        let devices = &self.natives.builtins.hal.devices;
        if cfg!(feature = "messages")
            && let (Activity::Loading, Error::Failed { .. }) = (self.activity, &error)
            && let Ok(module) = Module::parse(self.file)
            && module.executable_formats().next().is_some()
            && !devices.iter().any(|device| runs(&module, device.formats()))
        {
            return no_device(&module, devices.iter().flat_map(|device| device.formats()));
        }
        error
    }
}
