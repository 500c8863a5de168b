//! The objects of one pretended GPU, and the rules that every call shares.

use std::collections::{BTreeMap, VecDeque};
use std::thread::{self, ThreadId};

use crate::ptx::Entry;
use crate::work::{Launch, Work};

/// A `CUresult`.
pub type Code = i32;

pub const INVALID_VALUE: Code = 1;
pub const OUT_OF_MEMORY: Code = 2;
pub const NO_DEVICE: Code = 100;
pub const INVALID_PTX: Code = 218;
pub const NOT_FOUND: Code = 500;
pub const ILLEGAL_ADDRESS: Code = 700;
pub const STREAM_CAPTURE_UNSUPPORTED: Code = 900;
pub const STREAM_CAPTURE_INVALIDATED: Code = 901;

pub const CONTEXT: usize = 0xC0DE;

/// Why a call fails.
pub enum Refusal {
    /// Something that a correct caller may meet.
    Fails(Code),
    /// The caller broke a rule.
    Forbidden(&'static str),
}

pub type Outcome<T = ()> = Result<T, Refusal>;

pub fn require(condition: bool, rule: &'static str) -> Outcome {
    if condition { Ok(()) } else { Err(Refusal::Forbidden(rule)) }
}

#[derive(Debug)]
pub enum Object {
    Memory(Vec<u8>),
    Pinned(Vec<u8>),
    Module(Vec<Entry>),
    Function {
        module: usize,
        entry: Entry,
        most_shared: u32,
    },
    Stream,
    /// With how much work had been queued when it was last recorded.
    Event(usize),
    Graph(Vec<Work>),
    Runnable(Vec<Work>),
}

/// What the library is like, and what has happened to it.
pub struct State {
    /// What `cuDriverGetVersion` gives.
    pub version: i32,
    /// How many GPUs there are. They share one context.
    pub devices: i32,
    /// The compute capability, such as 90.
    pub architecture: u32,
    /// The most shared memory that a block can opt in to.
    pub shared_bytes: u32,
    /// The bytes of device memory.
    pub capacity: usize,
    /// Makes the call at this position of [`State::calls`] fail with this code.
    pub failure: Option<(usize, Code)>,
    /// Makes the next call of this function fail with this code.
    pub failure_of: Option<(&'static str, Code)>,
    /// Makes the next kernel fault, after which all calls in the context fail, as on a real GPU.
    pub kernel_faults: bool,
    /// Acts as if another thread synchronised the device before each call.
    pub application_synchronises: bool,
    /// The name of each call so far.
    pub calls: Vec<&'static str>,
    /// Each kernel that the stream has got to.
    pub launches: Vec<Launch>,
    /// Each rule that was broken.
    pub violations: Vec<String>,
    pub(crate) is_initialised: bool,
    pub(crate) has_faulted: bool,
    pub(crate) retains: usize,
    /// A thread is listed once for each time that it has pushed the context.
    pub(crate) pushes: Vec<ThreadId>,
    /// By handle, or by address.
    pub(crate) objects: BTreeMap<usize, Object>,
    pub(crate) next_handle: usize,
    pub(crate) queued: VecDeque<Work>,
    /// How much work has left the queue.
    pub(crate) done: usize,
    pub(crate) capture: Option<Vec<Work>>,
    pub(crate) is_capture_broken: bool,
    /// What was still alive when the context was released.
    pub(crate) abandoned: Vec<String>,
}

impl State {
    /// One H100, untouched.
    pub const FRESH: Self = Self {
        version: 12090,
        devices: 1,
        architecture: 90,
        shared_bytes: 227 << 10,
        capacity: 256 << 20,
        failure: None,
        failure_of: None,
        kernel_faults: false,
        application_synchronises: false,
        calls: Vec::new(),
        launches: Vec::new(),
        violations: Vec::new(),
        is_initialised: false,
        has_faulted: false,
        retains: 0,
        pushes: Vec::new(),
        objects: BTreeMap::new(),
        // Far from the host's addresses, and no use as a pointer.
        next_handle: usize::MAX / 4 + 1,
        queued: VecDeque::new(),
        done: 0,
        capture: None,
        is_capture_broken: false,
        abandoned: Vec::new(),
    };

    /// All that was made and not destroyed.
    pub fn leaks(&self) -> Vec<String> {
        let context = self.holds_context().then(|| "the context".to_owned());
        self.abandoned.iter().cloned().chain(context).collect()
    }

    /// Whether the context is retained, or current on any thread.
    pub fn holds_context(&self) -> bool {
        self.retains != 0 || !self.pushes.is_empty()
    }

    /// How many times `name` was called.
    pub fn count(&self, name: &str) -> usize {
        self.calls.iter().filter(|&&call| call == name).count()
    }

    /// The bytes of device memory that are allocated.
    pub fn allocated(&self) -> usize {
        let size =
            |object: &Object| if let Object::Memory(bytes) = object { bytes.len() } else { 0 };
        self.objects.values().map(size).sum()
    }

    /// The address of device memory that the driver under test did not allocate.
    pub fn allocate_for_application(&mut self, bytes: usize) -> u64 {
        self.add(Object::Memory(vec![0; bytes])) as u64
    }

    /// Logs a call, checks what it needs, and does it unless it is the one to fail.
    pub(crate) fn call(
        &mut self,
        name: &'static str,
        needs: Needs,
        work: impl FnOnce(&mut Self) -> Outcome,
    ) -> Code {
        if self.application_synchronises && self.synchronise().is_err() {
            self.violations.push(format!("{name}: the application could not synchronise"));
        }
        if let Some((_, code)) = self.failure_of.take_if(|(function, _)| *function == name) {
            self.failure = Some((self.calls.len(), code));
        }
        let injected = self.failure.filter(|&(at, _)| at == self.calls.len()).map(|(_, code)| code);
        self.calls.push(name);
        let sticky = (self.has_faulted && needs >= Needs::Context).then_some(ILLEGAL_ADDRESS);
        // A call that ends something has no second try, so it takes effect even as it fails.
        let ends = ["Destroy", "Free", "Unload", "Release", "Pop", "StreamSynchronize"];
        let failure = injected.or(sticky);
        if let Some(code) = failure.filter(|_| !ends.iter().any(|word| name.contains(word))) {
            return code;
        }
        let code = match self.admit(needs).and_then(|()| work(self)) {
            Ok(()) => 0,
            Err(Refusal::Fails(code)) => code,
            Err(Refusal::Forbidden(rule)) => {
                self.violations.push(format!("{name}: {rule}"));
                INVALID_VALUE
            }
        };
        failure.unwrap_or(code)
    }

    /// Waits for the whole device. During a capture, in any mode, that fails and breaks the capture.
    pub(crate) fn synchronise(&mut self) -> Outcome {
        if self.capture.is_some() {
            self.is_capture_broken = true;
            return Err(Refusal::Fails(STREAM_CAPTURE_UNSUPPORTED));
        }
        self.advance_to(usize::MAX)
    }

    fn admit(&self, needs: Needs) -> Outcome {
        require(needs < Needs::Initialised || self.is_initialised, "cuInit must come first")?;
        let is_current = self.pushes.contains(&thread::current().id());
        require(needs < Needs::Context || is_current, "no context is current")?;
        require(needs < Needs::NoCapture || self.capture.is_none(), "the stream is capturing")
    }

    pub(crate) fn add(&mut self, object: Object) -> usize {
        let size = if let Object::Memory(bytes) = &object { bytes.len() } else { 0 };
        let handle = self.next_handle;
        // The gap shows up ranges that run from one allocation into the next.
        self.next_handle += size.next_multiple_of(256) + 256;
        self.objects.insert(handle, object);
        handle
    }

    /// Destroys `handle`, which must be an object that `is_right` about.
    pub(crate) fn remove(&mut self, handle: usize, is_right: fn(&Object) -> bool) -> Outcome {
        require(self.objects.get(&handle).is_some_and(is_right), "no such object is alive")?;
        self.objects.remove(&handle);
        self.objects
            .retain(|_, it| !matches!(it, Object::Function { module, .. } if *module == handle));
        // The work must not need what has gone.
        self.queued.clone().iter().try_for_each(|work| self.check(work))
    }

    pub(crate) fn release_context(&mut self) -> Outcome {
        require(self.retains != 0, "the context is not retained")?;
        self.retains -= 1;
        if self.retains == 0 {
            let objects = std::mem::take(&mut self.objects).into_values();
            self.abandoned.extend(objects.map(|object| object.kind().to_owned()));
            self.queued.clear();
            self.has_faulted = false;
        }
        Ok(())
    }
}

impl Object {
    fn kind(&self) -> &'static str {
        match self {
            Self::Memory(_) => "device memory",
            Self::Pinned(_) => "pinned memory",
            Self::Module(_) | Self::Function { .. } => "a module",
            Self::Stream => "a stream",
            Self::Event(_) => "an event",
            Self::Graph(_) | Self::Runnable(_) => "a graph",
        }
    }
}

/// What must hold for a call. Each includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Needs {
    Nothing,
    Initialised,
    Context,
    NoCapture,
}
