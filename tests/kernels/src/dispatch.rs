//! Runs one kernel through the public API, as a compiled program would.

use std::fmt;

use yuree_conformance::assembler::{assemble, assemble_with};
use yuree_core::{ElementType, Error, Runtime, Step, Tensor, TensorMut, Value};
use yuree_vmla::{Engine, Observer, Vectors, Vmla, Work};

use crate::dealer::Dealer;

const ARENA_BYTES: usize = 2 << 20;
const FIRST_CALL_FUEL: u64 = 1_000_000;
const PACKING_BYTES: usize = 1 << 20;

/// How a dispatch is run.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub engine: Engine,
    pub vectors: Vectors,
    /// The call pauses each time that this is spent.
    pub fuel: u64,
    /// Whether the device gets threads and memory for packing. Its second call then counts.
    pub is_equipped: bool,
}

impl Setup {
    pub fn of(engine: Engine, vectors: Vectors, fuel: u64) -> Self {
        Self { engine, vectors, fuel, is_equipped: false }
    }
}

/// A kernel and the memory that it is dispatched on.
#[derive(Clone)]
pub struct Dispatch {
    /// The kernel's body. It finds its bindings in `b0`, `b1`, ..., its dispatch constants in the
    /// buffer `constants`, and its workgroup's id, size and count in `%i0` to `%i8`.
    pub body: String,
    pub constants: Vec<i32>,
    pub workgroups: u32,
    pub tensors: Vec<Memory>,
    pub bindings: Vec<Binding>,
    /// A range that is filled just before the dispatch, and the size of the pattern.
    pub fill: Option<(Binding, usize)>,
}

#[derive(Clone)]
pub struct Memory {
    pub bytes: Vec<u8>,
    pub writable: bool,
    /// Whether the kernel gets a copy that is a constant of the module, as weights are.
    pub is_constant: bool,
}

/// A range of bytes in one of the tensors.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub tensor: usize,
    pub offset: usize,
    pub length: usize,
}

pub struct Outcome {
    /// The bytes of each tensor after the dispatch.
    pub tensors: Result<Vec<Vec<u8>>, Error>,
    pub work: Work,
}

impl Dispatch {
    /// The host module, with the kernel module inside it.
    pub fn assemble(&self) -> Vec<u8> {
        let kernel = assemble(&self.kernel_source());
        let names: Vec<String> =
            (0..self.tensors.len()).map(|index| format!("data{index}")).collect();
        let constants = names.iter().zip(&self.tensors).filter(|it| it.1.is_constant);
        let data = constants.map(|(name, memory)| (&name[..], &memory.bytes[..]));
        assemble_with(&self.host_source(), &Vec::from_iter(data.chain([("kernel", &kernel[..])])))
    }

    /// Runs `module`, from [`Self::assemble`].
    pub fn run(
        &self,
        module: &[u8],
        Setup { engine, vectors, fuel, is_equipped }: Setup,
    ) -> Outcome {
        let (mut total, dealer, mut packing) =
            (Total(Work::default()), Dealer::default(), Vec::new());
        let mut device =
            Vmla::new().with_engine(engine).with_vectors(vectors).with_observer(&mut total);
        if is_equipped {
            packing.resize(PACKING_BYTES, 0xA5);
            device = device.with_packing(&mut packing).with_workers(&dealer);
        }
        let mut arena = vec![0; ARENA_BYTES];
        let mut runtime = Runtime::new(&mut arena, &mut device);
        runtime.load(module).expect("the test module loads");
        if is_equipped {
            // What is packed for the lowest bytes must serve any others.
            let mut first = self.tensors.clone();
            if fuel == u64::MAX {
                first.iter_mut().for_each(|memory| memory.bytes.fill(0x80));
            }
            let call = runtime.start("main", &inputs(&mut first)).expect("the inputs fit");
            drop(call.run(FIRST_CALL_FUEL));
        }
        let mut tensors = self.tensors.clone();
        let result = call(&mut runtime, &mut tensors, fuel);
        drop(runtime);
        Outcome {
            tensors: result.map(|()| tensors.into_iter().map(|memory| memory.bytes).collect()),
            work: total.0,
        }
    }

    /// Whether the reference engine gets to a result or an error on `fuel`.
    #[allow(dead_code, reason = "only one of the test programs needs it")]
    pub fn ends_within(&self, module: &[u8], fuel: u64) -> bool {
        let (mut arena, mut device) =
            (vec![0; ARENA_BYTES], Vmla::new().with_engine(Engine::Reference));
        let mut runtime = Runtime::new(&mut arena, &mut device);
        runtime.load(module).expect("the test module loads");
        let mut tensors = self.tensors.clone();
        let call = runtime.start("main", &inputs(&mut tensors)).expect("the inputs fit");
        !matches!(call.run(fuel), Ok(Step::Paused(_)))
    }

    fn kernel_source(&self) -> String {
        let workgroup = join(0..9, |index| format!("%i{index}: i32"));
        let bindings = join(0..self.bindings.len(), |index| {
            format!("b{index} = list.get.ref bindings, {index}, !vm.buffer;")
        });
        let (binding_count, constant_count) = (self.bindings.len(), self.constants.len());
        format!(
            "export kernel(local: ref, constants: ref, bindings: ref, {workgroup}) \
               attributes(binding_count = \"{binding_count}\", constant_count = \"{constant_count}\")
             {bindings}
             {}
             return",
            self.body
        )
    }

    fn host_source(&self) -> String {
        let arguments = join(0..self.tensors.len(), |index| format!("view{index}: ref"));
        let buffers = join(0..self.tensors.len(), |index| match &self.tensors[index] {
            Memory { is_constant: true, bytes, .. } => format!(
                "tensor{index} = call hal.allocator.import allocator, 0, -1, 48, 3075, $data{index}, 0, {};",
                bytes.len()
            ),
            _ => format!("tensor{index} = call hal.buffer_view.buffer view{index};"),
        });
        let constants = join(&self.constants, i32::to_string);
        let bindings = join(&self.bindings, |binding| {
            format!("0, 0, tensor{}, {}, {}", binding.tensor, binding.offset, binding.length)
        });
        let workgroups = self.workgroups;
        let fill = join(self.fill, |(Binding { tensor, offset, length }, size)| {
            format!(
                "call hal.command_buffer.fill_buffer commands, tensor{tensor}, {offset}, {length}, 0, 0x01020304, {size}, 0"
            )
        });
        format!(
            r#"globals 0 1
            export __init()
              device = call hal.devices.get 0
              executable = call hal.executable.create device, -1, "vmvx-bytecode-fb", $kernel, null
              global.store.ref 0, !hal.executable, executable
              return
            export main({arguments})
              device = call hal.devices.get 0
              allocator = call hal.device.allocator device
              {buffers}
              executable = global.load.ref 0, !hal.executable
              kernel = call hal.executable.lookup.function executable, "kernel"
              commands = call hal.command_buffer.create device, 1, 3, -1, 0
              {fill}
              call hal.command_buffer.dispatch commands, executable, kernel, {workgroups}, 1, 1, 0, [{constants}], [{bindings}]
              call hal.command_buffer.finalize commands
              done = call hal.fence.create device, 0
              call hal.device.queue.execute device, -1, null, done, commands, 0
              status = call.yieldable hal.fence.await -1, 0, [done], finished
            finished:
              cond_br status, failed, succeeded
            failed:
              fail status, "the dispatch failed"
            succeeded:
              return"#
        )
    }
}

impl fmt::Display for Dispatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.body)?;
        writeln!(
            f,
            "{} workgroups, constants {:?}, fill {:?}",
            self.workgroups, self.constants, self.fill
        )?;
        for (index, binding) in self.bindings.iter().enumerate() {
            let writable = self.tensors[binding.tensor].writable;
            writeln!(f, "b{index}: {binding:?}, writable: {writable}")?;
        }
        Ok(())
    }
}

fn inputs(tensors: &mut [Memory]) -> Vec<Value<'_>> {
    let inputs = tensors.iter_mut().map(|Memory { bytes, writable, .. }| {
        let shape = [bytes.len()];
        match writable {
            true => TensorMut::from_bytes(&shape, ElementType::I8, bytes).map(Value::from),
            false => Tensor::from_bytes(&shape, ElementType::I8, bytes).map(Value::from),
        }
    });
    inputs.map(Result::unwrap).collect()
}

fn call(runtime: &mut Runtime<'_>, tensors: &mut [Memory], fuel: u64) -> Result<(), Error> {
    let mut call = runtime.start("main", &inputs(tensors))?;
    while let Step::Paused(paused) = call.run(fuel)? {
        call = paused;
    }
    Ok(())
}

fn join<T>(items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(" ")
}

struct Total(Work);

impl Observer for Total {
    fn finished(&mut self, _kernel: &str, work: Work) {
        self.0 += work;
    }
}
