//! The library's symbols. Each reads and writes through its pointers as `cuda.h` says.

#![allow(unsafe_code, non_snake_case, clippy::too_many_arguments)]

use std::ffi::{CStr, c_char, c_void};
use std::sync::Mutex;
use std::thread;

use crate::nodes::{CopyNode, FillNode, KernelNode};
use crate::ptx::{self, Parameter};
use crate::state::Refusal::{Fails, Forbidden};
use crate::state::*;
use crate::work::{End, Launch, Work};

/// What new memory holds, since the real library does not clear it.
const JUNK: u8 = 0xCD;
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

static STATE: Mutex<State> = Mutex::new(State::FRESH);

#[unsafe(no_mangle)]
fn yuree_double_visit(visit: &mut dyn FnMut(&mut State)) {
    visit(&mut STATE.lock().unwrap());
}

macro_rules! exports {
    ($state:ident; $($needs:ident $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, unused_variables)]
        unsafe extern "system" fn $name($($argument: $type),*) -> Code {
            // SAFETY: callers pass the pointers that `cuda.h` asks for.
            STATE.lock().unwrap().call(stringify!($name), Needs::$needs, |$state| unsafe {
                $body;
                Ok(())
            })
        }
    )*};
}

exports! { state;
    Nothing cuDriverGetVersion(version: *mut i32) { *version = state.version }
    Nothing cuInit(flags: u32) {
        require(flags == 0, "the flags must be 0")?;
        if let Ok(number) = std::env::var(crate::ARCHITECTURE) {
            state.architecture = number.parse().or(Err(Forbidden("the architecture is no number")))?;
        }
        state.is_initialised = state.devices != 0;
        state.is_initialised.then_some(()).ok_or(Fails(NO_DEVICE))?
    }

    Initialised cuDeviceGetCount(count: *mut i32) { *count = state.devices }
    Initialised cuDeviceGet(device: *mut i32, ordinal: i32) {
        require((0..state.devices).contains(&ordinal), "there is no such device")?;
        *device = ordinal
    }
    Initialised cuDeviceGetName(name: *mut u8, length: i32, device: i32) {
        write_text(name, length as usize, &format!("Test double {device}"))
    }
    Initialised cuDeviceTotalMem_v2(bytes: *mut usize, device: i32) { *bytes = state.capacity }
    Initialised cuDeviceGetAttribute(value: *mut u32, attribute: i32, device: i32) {
        *value = match attribute {
            5 => i32::MAX as u32,
            6 | 7 => 65535,
            75 => state.architecture / 10,
            76 => state.architecture % 10,
            97 => state.shared_bytes,
            _ => return Err(Forbidden("the double lacks this attribute")),
        }
    }
    Initialised cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) {
        state.retains += 1;
        *context = CONTEXT
    }
    Initialised cuDevicePrimaryCtxRelease_v2(device: i32) { state.release_context()? }
    Initialised cuCtxPushCurrent_v2(context: usize) {
        require(context == CONTEXT && state.retains != 0, "no such context is alive")?;
        state.pushes.push(thread::current().id())
    }
    Initialised cuCtxPopCurrent_v2(context: *mut usize) {
        let top = state.pushes.iter().rposition(|&id| id == thread::current().id());
        state.pushes.remove(top.ok_or(Forbidden("no context is current"))?);
        *context = CONTEXT
    }

    NoCapture cuModuleLoadDataEx(
        module: *mut usize, image: *const c_char, count: u32, options: *mut i32, values: *mut usize
    ) {
        let option = |wanted| (0..count as usize).find(|&at| *options.add(at) == wanted);
        let entries = ptx::parse(&CStr::from_ptr(image).to_string_lossy(), state.architecture);
        if let (Err(log), Some(buffer), Some(size)) = (&entries, option(5), option(6)) {
            write_text(*values.add(buffer) as *mut u8, *values.add(size), log);
        }
        *module = state.add(Object::Module(entries.map_err(|_| Fails(INVALID_PTX))?))
    }
    NoCapture cuModuleUnload(module: usize) {
        state.remove(module, |it| matches!(it, Object::Module(_)))?
    }
    NoCapture cuModuleGetFunction(function: *mut usize, module: usize, name: *const c_char) {
        let Some(Object::Module(entries)) = state.objects.get(&module) else {
            return Err(Forbidden("no such module is alive"));
        };
        let name = CStr::from_ptr(name).to_string_lossy();
        let entry = entries.iter().find(|it| it.name == name).ok_or(Fails(NOT_FOUND))?.clone();
        *function = state.add(Object::Function { module, entry, most_shared: DEFAULT_SHARED_BYTES })
    }
    NoCapture cuFuncSetAttribute(function: usize, attribute: i32, value: u32) {
        require(attribute == 8 && value <= state.shared_bytes, "the attribute is out of range")?;
        let Some(Object::Function { most_shared, .. }) = state.objects.get_mut(&function) else {
            return Err(Forbidden("no such function is alive"));
        };
        *most_shared = value
    }

    NoCapture cuMemAlloc_v2(address: *mut u64, bytes: usize) {
        require(bytes != 0, "an allocation is empty")?;
        (bytes <= state.capacity - state.allocated()).then_some(()).ok_or(Fails(OUT_OF_MEMORY))?;
        *address = state.add(Object::Memory(vec![JUNK; bytes])) as u64
    }
    NoCapture cuMemFree_v2(address: u64) {
        state.remove(address as usize, |it| matches!(it, Object::Memory(_)))?
    }
    NoCapture cuMemHostAlloc(address: *mut *mut u8, bytes: usize, flags: u32) {
        require(bytes != 0, "an allocation is empty")?;
        let mut memory = vec![JUNK; bytes];
        *address = memory.as_mut_ptr();
        state.objects.insert(*address as usize, Object::Pinned(memory))
    }
    NoCapture cuMemFreeHost(address: usize) {
        state.remove(address, |it| matches!(it, Object::Pinned(_)))?
    }
    NoCapture cuMemcpyHtoDAsync_v2(to: u64, from: usize, bytes: usize, stream: usize) {
        state.enqueue(stream, Work::Copy { to: on_device(to), from: End::Pinned(from), bytes })?
    }
    NoCapture cuMemcpyDtoHAsync_v2(to: usize, from: u64, bytes: usize, stream: usize) {
        state.enqueue(stream, Work::Copy { to: End::Pinned(to), from: on_device(from), bytes })?
    }
    Context cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: usize) {
        state.enqueue(stream, Work::Copy { to: on_device(to), from: on_device(from), bytes })?
    }
    Context cuMemsetD8Async(to: u64, value: u8, count: usize, stream: usize) {
        state.enqueue(stream, Work::Fill { to: to as usize, pattern: vec![value], count })?
    }
    Context cuMemsetD32Async(to: u64, value: u32, count: usize, stream: usize) {
        let pattern = value.to_le_bytes().to_vec();
        state.enqueue(stream, Work::Fill { to: to as usize, pattern, count })?
    }
    Context cuLaunchKernel(
        function: usize, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32,
        shared_bytes: u32, stream: usize, parameters: *mut *mut c_void, extra: usize
    ) {
        let (grid, block) = ([x, y, z], [width, height, depth]);
        let kernel = KernelNode { function, grid, block, shared_bytes, parameters, extra };
        state.enqueue(stream, launch(state, &kernel)?)?
    }

    Context cuCtxSynchronize() { state.synchronise()? }
    NoCapture cuStreamCreate(stream: *mut usize, flags: u32) { *stream = state.add(Object::Stream) }
    NoCapture cuStreamDestroy_v2(stream: usize) {
        state.remove(stream, |it| matches!(it, Object::Stream))?
    }
    NoCapture cuStreamSynchronize(stream: usize) {
        state.require_stream(stream)?;
        state.advance_to(usize::MAX)?
    }
    NoCapture cuEventCreate(event: *mut usize, flags: u32) { *event = state.add(Object::Event(0)) }
    NoCapture cuEventDestroy_v2(event: usize) {
        state.remove(event, |it| matches!(it, Object::Event(_)))?
    }
    NoCapture cuEventRecord(event: usize, stream: usize) {
        state.require_stream(stream)?;
        let Some(Object::Event(count)) = state.objects.get_mut(&event) else {
            return Err(Forbidden("no such event is alive"));
        };
        *count = state.done + state.queued.len()
    }
    NoCapture cuEventSynchronize(event: usize) {
        let Some(&Object::Event(count)) = state.objects.get(&event) else {
            return Err(Forbidden("no such event is alive"));
        };
        state.advance_to(count)?
    }

    NoCapture cuStreamBeginCapture_v2(stream: usize, mode: i32) {
        state.require_stream(stream)?;
        (state.capture, state.is_capture_broken) = (Some(Vec::new()), false)
    }
    Context cuStreamEndCapture(stream: usize, graph: *mut usize) {
        let captured = state.capture.take().ok_or(Forbidden("the stream is not capturing"))?;
        (!state.is_capture_broken).then_some(()).ok_or(Fails(STREAM_CAPTURE_INVALIDATED))?;
        *graph = state.add(Object::Graph(captured))
    }
    Initialised cuGraphCreate(graph: *mut usize, flags: u32) {
        require(flags == 0, "the flags must be 0")?;
        *graph = state.add(Object::Graph(Vec::new()))
    }
    Context cuGraphAddKernelNode(
        node: *mut usize, graph: usize, after: *const usize, count: usize, kernel: *const KernelNode
    ) {
        *node = state.add_node(graph, nodes(after, count), launch(state, &*kernel)?)?
    }
    Context cuGraphAddMemcpyNode(
        node: *mut usize, graph: usize, after: *const usize, count: usize, copy: *const CopyNode,
        context: usize
    ) {
        require(context == CONTEXT, "no such context is alive")?;
        *node = state.add_node(graph, nodes(after, count), (*copy).work()?)?
    }
    Context cuGraphAddMemsetNode(
        node: *mut usize, graph: usize, after: *const usize, count: usize, fill: *const FillNode,
        context: usize
    ) {
        require(context == CONTEXT, "no such context is alive")?;
        *node = state.add_node(graph, nodes(after, count), (*fill).work()?)?
    }
    NoCapture cuGraphDestroy(graph: usize) {
        state.remove(graph, |it| matches!(it, Object::Graph(_)))?
    }
    NoCapture cuGraphInstantiateWithFlags(runnable: *mut usize, graph: usize, flags: u64) {
        let Some(Object::Graph(work)) = state.objects.get(&graph) else {
            return Err(Forbidden("no such graph is alive"));
        };
        *runnable = state.add(Object::Runnable(work.clone()))
    }
    NoCapture cuGraphExecDestroy(runnable: usize) {
        state.remove(runnable, |it| matches!(it, Object::Runnable(_)))?
    }
    NoCapture cuGraphLaunch(runnable: usize, stream: usize) {
        let Some(Object::Runnable(work)) = state.objects.get(&runnable) else {
            return Err(Forbidden("no such graph is alive"));
        };
        work.clone().into_iter().try_for_each(|work| state.enqueue(stream, work))?
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn cuGetErrorName(code: Code, name: *mut *const c_char) -> Code {
    let known = match code {
        OUT_OF_MEMORY => Some(c"CUDA_ERROR_OUT_OF_MEMORY"),
        INVALID_PTX => Some(c"CUDA_ERROR_INVALID_PTX"),
        ILLEGAL_ADDRESS => Some(c"CUDA_ERROR_ILLEGAL_ADDRESS"),
        _ => None,
    };
    // SAFETY: callers pass a valid pointer.
    unsafe { *name = known.map_or(std::ptr::null(), CStr::as_ptr) };
    if known.is_some() { 0 } else { INVALID_VALUE }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn cuGetErrorString(code: Code, text: *mut *const c_char) -> Code {
    // SAFETY: callers pass a valid pointer.
    unsafe { cuGetErrorName(code, text) }
}

fn on_device(address: u64) -> End {
    End::Device(address as usize)
}

unsafe fn nodes<'n>(first: *const usize, count: usize) -> &'n [usize] {
    // SAFETY: the caller's list has `count` nodes, and may be null if that is 0.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

unsafe fn launch(state: &State, kernel: &KernelNode) -> Outcome<Work> {
    let KernelNode { function, grid, block, shared_bytes, parameters, extra } = *kernel;
    require(extra == 0 && !parameters.is_null(), "the double takes only a list of parameters")?;
    let Some(Object::Function { entry, .. }) = state.objects.get(&function) else {
        return Err(Forbidden("no such function is alive"));
    };
    // SAFETY: the caller's list is as `cuda.h` asks.
    let parameters = unsafe { read_parameters(&entry.parameters, parameters) }?;
    let launch = Launch { name: entry.name.clone(), grid, block, shared_bytes, parameters };
    Ok(Work::Launch { function, launch })
}

/// The real library reads as many as the PTX declares. Yuree ends its list with a null, which lets
/// the double also see whether that is how many there are.
unsafe fn read_parameters(declared: &[Parameter], list: *mut *mut c_void) -> Outcome<Vec<u64>> {
    // SAFETY: the list is read no further than its null, and each value at its declared size.
    unsafe {
        let count = (0..).take_while(|&at| !(*list.add(at)).is_null()).count();
        require(count == declared.len(), "the number of parameters is not the PTX entry's")?;
        let values = declared.iter().zip(0..).map(|(parameter, at)| match parameter {
            Parameter::Word => (*list.add(at)).cast::<u32>().read().into(),
            Parameter::Pointer { .. } => (*list.add(at)).cast::<u64>().read_unaligned(),
        });
        Ok(values.collect())
    }
}

unsafe fn write_text(buffer: *mut u8, size: usize, text: &str) {
    // SAFETY: the caller's buffer has `size` bytes.
    let buffer = unsafe { std::slice::from_raw_parts_mut(buffer, size) };
    buffer.iter_mut().zip(text.bytes().take(size - 1).chain([0])).for_each(|(to, from)| *to = from);
}
