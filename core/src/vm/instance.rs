//! A verified module with its imports linked and its globals allocated.

use core::cell::Cell;

use super::native::NativeModule;
use super::verify::verify;
use crate::format::{Import, Layout, Module};
use crate::memory::{Buffer, Handle, Kind, Owned, Slot, Span, Store};
use crate::{Error, Fault, Text, limits};

/// The slot of the buffer that holds the file.
const FILE: usize = 0;
/// The slot of the module that this one was linked on top of.
const BELOW: usize = 1;
/// The slot of a buffer to use again for constants. Calls name their inputs with short-lived ones.
const SPARE_CONSTANT: usize = 2;
const FIRST_GLOBAL: usize = 3;

crate::handle! {
    /// A module that is ready to run.
    pub struct Instance: PRIVATE
}

/// The function that an import leads to.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Link {
    /// A native module's position, or from [`Link::BYTECODE`] on, a bytecode module's.
    pub module: u16,
    pub function: u16,
}

impl Link {
    const ABSENT: Self = Self { module: u16::MAX, function: 0 };
    const BYTECODE: u16 = 0x100;

    pub fn is_absent(self) -> bool {
        self.module == u16::MAX
    }
}

impl<'s> Instance<'s> {
    /// Verifies the module in `file` and links it against `natives`. Its initialiser is not run.
    ///
    /// `file` must be constant memory, so that what was verified cannot change. The same `natives`,
    /// in the same order, must be given to [`Fiber::run`](super::Fiber::run).
    pub fn new(
        file: Buffer<'s>,
        natives: &[&mut dyn NativeModule],
    ) -> Result<Owned<'s, Self>, Fault> {
        Self::on_top_of(None, file, natives)
    }

    /// As [`Instance::new`], with the exports of `below`, and of the modules below it, as imports.
    pub(crate) fn on_top_of(
        below: Option<Self>,
        file: Buffer<'s>,
        natives: &[&mut dyn NativeModule],
    ) -> Result<Owned<'s, Self>, Fault> {
        let store = file.object().store();
        let bytes = file.span().as_constant().ok_or(Fault::InvalidArgument)?;
        let module = &parse(store, bytes)?;
        let layout = module.layout();
        store.limit("ref globals", layout.global_refs as usize, limits::REF_GLOBALS as usize)?;
        if cfg!(feature = "linking") && below.is_some() {
            // Each import is searched for among all the exports below.
            let imports = module.import_count() as usize;
            store.limit("imports in a linked module", imports, limits::LINKED_IMPORTS)?;
        }
        verify(store, module)?;
        store.fuel().spend(bytes.len() as u64);

        let bytes = Tables::of(module).globals as u64 + u64::from(layout.global_bytes);
        let slots = FIRST_GLOBAL + layout.global_refs as usize;
        let instance: Owned<Self> = store.allocate(Kind::PRIVATE, bytes, slots)?.assume();
        Span::of_cells(instance.object().array::<Layout>(0, 1))
            .copy_from(Span::constant(bytemuck::bytes_of(layout)))?;
        instance.object().slot(FILE).set(file);
        instance.object().slot(BELOW).put(below.map(Handle::retain));
        for (slot, index) in instance.links(module).iter().zip(0..) {
            let import = module.import(index).ok_or(Fault::OutOfBounds)?;
            slot.set(match instance.link_bytecode(&import).or_else(|| link(&import, natives)) {
                Some(link) => link,
                None if import.optional => Link::ABSENT,
                None => return Err(report_missing(store, &import)),
            });
        }
        for (slot, index) in instance.types(module).iter().zip(0..) {
            slot.set(Kind::named(module.type_name(index).unwrap_or_default()));
        }
        Ok(instance)
    }

    /// Whether a ref of the type with number `index` in the module's table may hold a `kind`.
    pub fn type_admits(self, index: u32, kind: Kind) -> bool {
        self.types(&self.module()).get(index as usize).is_some_and(|it| it.get().admits(kind))
    }

    /// The modules that it was linked on top of, the latest first.
    pub(crate) fn modules_below(self) -> impl Iterator<Item = Self> {
        let below = |instance: &Self| instance.0.slot(BELOW).get().map(Self);
        core::iter::successors(if cfg!(feature = "linking") { below(&self) } else { None }, below)
    }

    /// The bytecode module that `link` leads to, if it leads to one.
    #[inline]
    pub(super) fn linked(self, link: Link) -> Option<Self> {
        let depth = link.module.checked_sub(Link::BYTECODE)?;
        self.modules_below().nth(depth.into())
    }

    fn link_bytecode(self, import: &Import<'_>) -> Option<Link> {
        self.modules_below().zip(Link::BYTECODE..).find_map(|(instance, module)| {
            let tables = instance.module();
            let name = import.name.strip_prefix(tables.name())?.strip_prefix('.')?;
            let export =
                tables.find_export(name).filter(|it| it.signature() == import.signature)?;
            Some(Link { module, function: export.function().try_into().ok()? })
        })
    }

    /// The module's tables.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn module(self) -> Module<'s> {
        let bytes = self.file().and_then(|file| file.span().as_constant());
        Module::from_layout(bytes.unwrap_or_default(), self.0.record().get())
    }

    #[inline]
    pub(super) fn links(self, module: &Module<'_>) -> &'s [Cell<Link>] {
        self.0.array(size_of::<Layout>(), module.import_count() as usize)
    }

    #[inline]
    pub(super) fn types(self, module: &Module<'_>) -> &'s [Cell<Kind>] {
        self.0.array(Tables::of(module).types, module.type_count() as usize)
    }

    pub(crate) fn globals(self, module: &Module<'_>) -> Span<'s> {
        let length = module.layout().global_bytes as usize;
        Span::of_cells(self.0.array::<u8>(Tables::of(module).globals, length))
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    pub(super) fn ref_global(self, index: u32) -> Result<Slot<'s>, Fault> {
        let globals = self.0.slots().skip(FIRST_GLOBAL);
        let exists = (index as usize) < globals.iter().len();
        if exists { Ok(globals.at(index as usize)) } else { Err(Fault::OutOfBounds) }
    }

    /// A buffer over constant segment `index`.
    pub(super) fn rodata(
        self,
        module: &Module<'_>,
        index: u32,
    ) -> Result<Owned<'s, Buffer<'s>>, Fault> {
        let range = module.rodata_range(index).map_err(|_| Fault::OutOfBounds)?;
        let (start, length, slots) = (range.start as u64, range.len() as u64, self.0.slots());
        let file = Buffer::assume(slots.at(FILE).require()?);
        match slots.at(SPARE_CONSTANT).get().filter(|spare| !spare.is_shared()) {
            Some(spare) => Buffer::assume(spare).move_within(file, start, length),
            None => file.share(Kind::BUFFER, start, length),
        }
    }

    /// Saves each later call from allocating buffers for its constants, one after another.
    pub(crate) fn keep_spare_constant(self, file: Buffer<'s>) -> Result<(), Fault> {
        self.0.slot(SPARE_CONSTANT).put(Some(file.share(Kind::BUFFER, 0, 0)?));
        Ok(())
    }

    #[inline]
    fn file(self) -> Option<Buffer<'s>> {
        self.0.slot(FILE).get().map(Buffer::assume)
    }
}

/// Offsets in an instance's data, which is its layout, links, types and globals.
struct Tables {
    types: usize,
    globals: usize,
}

impl Tables {
    #[inline]
    fn of(module: &Module<'_>) -> Self {
        let types = size_of::<Layout>() + module.import_count() as usize * size_of::<Link>();
        Self { types, globals: types + (module.type_count() as usize).next_multiple_of(4) }
    }
}

#[inline(never)]
fn parse<'s>(store: &Store<'_>, file: &'s [u8]) -> Result<Module<'s>, Fault> {
    Module::parse(file).map_err(|error| store.report(error))
}

fn link(import: &Import<'_>, natives: &[&mut dyn NativeModule]) -> Option<Link> {
    let mut natives = natives.iter().zip(0..);
    natives.find_map(|(native, module)| Some(Link { module, function: native.find(import)? }))
}

#[inline(never)]
fn report_missing(store: &Store<'_>, import: &Import<'_>) -> Fault {
    let (name, signature) = (Text::new(import.name), Text::new(import.convention));
    store.report(Error::MissingImport { name, signature })
}
