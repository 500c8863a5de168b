//! Runs verified bytecode in place.
//!
//! All state is in frames in the arena, and bytecode calls do not recurse on the native stack, so a
//! fiber can stop after any instruction.

mod buffers;
mod calls;
mod objects;

use core::cell::Cell;
use core::task::Poll;

use super::instance::Link;
use super::isa::{Class, Cursor, Edge, Field, Op, REF_BIT, RegisterList, Scalar, ScalarVisitor};
use super::native::NativeModule;
use super::{Frame, Instance, List, Registers};
use crate::format::Module;
use crate::memory::{Handle, Owned, Slot, Store};
use crate::{Fault, Fuel};

/// An instruction costs one more unit of fuel for each this many registers in its lists.
const REGISTERS_PER_UNIT: usize = 4;

/// A stack of bytecode calls, which is a slot that holds the innermost frame.
#[derive(Clone, Copy)]
pub struct Fiber<'s>(pub Slot<'s>);

/// Takes over at the start of a block, which the interpreter runs once this is ready.
pub type Handler<'h> = &'h mut dyn FnMut() -> Result<Poll<()>, Fault>;

/// Blocks where a driver wants to take over from the interpreter.
#[derive(Default)]
pub struct Breakpoints<'s> {
    /// A bit for each few bytes of a module's bytecode, so a hit may be a false alarm.
    bits: &'s [Cell<u32>],
    /// Called when a forward branch reaches one of the blocks.
    pub handler: Option<Handler<'s>>,
    /// How many backward branches the interpreter has taken.
    pub loop_iterations: u64,
}

impl<'s> Breakpoints<'s> {
    const BYTES_PER_BIT: u32 = 8;

    /// How many words the breakpoints of `module` take.
    pub fn words_for(module: &Module<'_>) -> usize {
        module.bytecode_length().div_ceil(32 * Self::BYTES_PER_BIT) as usize
    }

    /// Breakpoints kept in `bits`. All ones stop at every block.
    pub fn new(bits: &'s [Cell<u32>]) -> Self {
        Self { bits, ..Self::default() }
    }

    /// Takes out the block at `offset` in the bytecode of the whole module.
    pub fn remove(&self, offset: u32) {
        if let Some((word, mask)) = self.bit(offset) {
            word.update(|bits| bits & !mask);
        }
    }

    #[inline]
    fn contains(&self, offset: u32) -> bool {
        self.bit(offset).is_some_and(|(word, mask)| word.get() & mask != 0)
    }

    #[inline]
    fn bit(&self, offset: u32) -> Option<(&Cell<u32>, u32)> {
        let bit = offset / Self::BYTES_PER_BIT;
        Some((self.bits.get(bit as usize / 32)?, 1 << (bit % 32)))
    }
}

impl<'s> Fiber<'s> {
    /// Makes `frame` the fiber's only call.
    pub fn start(self, frame: Owned<'s, Frame<'s>>) {
        self.0.put(Some(frame));
    }

    /// The innermost frame, if the fiber has been started and has not returned.
    #[inline]
    pub fn frame(self) -> Option<Frame<'s>> {
        self.0.require().ok()
    }

    /// What the outermost function returned, if that was anything.
    pub fn results(self) -> Option<List<'s>> {
        self.0.require().ok()
    }

    /// Runs until the outermost function returns, the fuel runs out or the program yields. It does
    /// at least one instruction, whatever the fuel.
    pub fn run(
        self,
        natives: &mut [&mut dyn NativeModule],
        breakpoints: &mut Breakpoints<'_>,
    ) -> Result<Poll<()>, Fault> {
        loop {
            let frame = self.frame().ok_or(Fault::WrongState)?;
            let machine = Machine::enter(self, frame);
            match machine.as_ref().map_err(|&fault| fault)?.run(natives, breakpoints)? {
                Flow::Returned => return Ok(Poll::Ready(())),
                Flow::Paused => return Ok(Poll::Pending),
                _ if !frame.object().store().fuel().spend(1) => return Ok(Poll::Pending),
                _ => {}
            }
        }
    }
}

/// What comes after an instruction.
enum Flow {
    /// The instruction at the cursor.
    Next,
    /// Another frame; this one may be gone.
    OtherFrame,
    /// Nothing for now. The frame's position is up to date.
    Paused,
    /// Nothing: the outermost function has returned.
    Returned,
}

/// What the interpreter keeps at hand for the innermost frame.
struct Machine<'s> {
    store: &'s Store<'s>,
    fiber: Fiber<'s>,
    frame: Frame<'s>,
    instance: Instance<'s>,
    module: Module<'s>,
    code: &'s [u8],
    code_offset: u32,
    registers: Registers<'s>,
    links: &'s [Cell<Link>],
    progress: &'s Cell<u64>,
    suspended: Slot<'s>,
}

/// Reads an instruction's operands, in order.
#[derive(Clone, Copy)]
struct Reader<'s> {
    cursor: Cursor<'s>,
    registers: Registers<'s>,
}

impl<'s> Machine<'s> {
    #[cfg_attr(target_os = "none", inline(never))]
    fn enter(fiber: Fiber<'s>, frame: Frame<'s>) -> Result<Self, Fault> {
        let instance = frame.instance()?;
        let module = instance.module();
        let function = module.function(frame.function()).ok_or(Fault::OutOfBounds)?;
        Ok(Self {
            store: frame.object().store(),
            fiber,
            frame,
            links: instance.links(&module),
            progress: frame.progress(),
            suspended: frame.suspended(),
            instance,
            module,
            code: function.code,
            code_offset: function.offset,
            registers: frame.registers(),
        })
    }

    fn run(
        &self,
        natives: &mut [&mut dyn NativeModule],
        breakpoints: &mut Breakpoints<'_>,
    ) -> Result<Flow, Fault> {
        use Op::*;
        let fuel = self.store.fuel();
        let mut read = self.reader(self.frame.position());
        loop {
            let start = read.cursor.position();
            let op = read.cursor.op().ok_or(Fault::Unsupported)?;
            match op {
                Block => {}
                ConstI32Zero | ConstF32Zero => read.output(0u32),
                ConstI64Zero | ConstF64Zero => read.output(0u64),
                ConstI32 | ConstF32 => {
                    let bits = read.cursor.u32();
                    read.output(bits);
                }
                ConstI64 | ConstF64 => {
                    let bits = read.cursor.u64();
                    read.output(bits);
                }
                BufferLoadI8U => read.load(|byte: u8| u32::from(byte))?,
                BufferLoadI8S => read.load(|byte: i8| i32::from(byte))?,
                BufferLoadI16U => read.load(|half: u16| u32::from(half))?,
                BufferLoadI16S => read.load(|half: i16| i32::from(half))?,
                BufferLoadI32 | BufferLoadF32 => read.load(|word: u32| word)?,
                BufferLoadI64 | BufferLoadF64 => read.load(|wide: u64| wide)?,
                BufferStoreI8 => read.store(|word: u32| word as u8)?,
                BufferStoreI16 => read.store(|word: u32| word as u16)?,
                BufferStoreI32 | BufferStoreF32 => read.store(|word: u32| word)?,
                BufferStoreI64 | BufferStoreF64 => read.store(|wide: u64| wide)?,
                // Every call of a host program starts with some of these.
                ConstRefZero if !cfg!(target_os = "none") => read.slot().clear(),
                ConstRefRodata if !cfg!(target_os = "none") => {
                    self.load_constant(read.cursor.u32(), read.cursor.u16())?;
                }
                GlobalLoadRef if !cfg!(target_os = "none") => {
                    let (place, kind) = (read.cursor.u32(), read.cursor.u32());
                    self.load_ref_global(place, kind, read.cursor.u16())?;
                }
                Br | CondBr => {
                    let is_second = op == CondBr && read.input::<u32>() == 0;
                    if is_second {
                        read.cursor.edge();
                    }
                    let edge = read.cursor.edge();
                    read.follow(edge, fuel);
                    if edge.target <= start {
                        breakpoints.loop_iterations += 1;
                    } else if breakpoints.contains(self.code_offset + edge.target)
                        && let Some(handler) = &mut breakpoints.handler
                    {
                        self.frame.set_position(edge.target);
                        if handler()?.is_pending() {
                            return Ok(Flow::Paused);
                        }
                    }
                }
                Call | CallVariadic | CallYieldable | CallVariadicYieldable => {
                    match self.call(op, &mut read.cursor, natives)? {
                        Flow::Next => {}
                        flow => return Ok(flow),
                    }
                }
                _ if op.is_scalar() && cfg!(target_os = "none") => read.evaluate(op)?,
                _ if op.is_scalar() => op.visit(&mut read)?,
                // These get a reader of their own, so that the hot loop's stays in machine registers.
                _ => {
                    let own = &mut self.reader(read.cursor.position());
                    match self.step(op, own)? {
                        Flow::Next => read.cursor.seek(own.cursor.position()),
                        flow => return Ok(flow),
                    }
                }
            }
            if !fuel.spend(1) {
                return Ok(self.pause(read.cursor.position()));
            }
        }
    }

    /// Runs one of the instructions that are rare in loops.
    #[inline(never)]
    fn step(&self, op: Op, read: &mut Reader<'s>) -> Result<Flow, Fault> {
        use Op::*;
        match op {
            Return => return self.leave(read),
            Fail => return Err(self.fail(read)),
            Yield | Break | CondBreak | BrTable => return Ok(self.branch(op, read)),
            Trace | Print => {
                read.cursor.text();
                self.paid_list(&mut read.cursor).iter().for_each(|it| read.registers.end_use(it));
            }
            BufferAlloc | BufferClone | BufferLength | BufferCopy | BufferCompare | BufferHash
            | BufferFillI8 | BufferFillI16 | BufferFillI32 | BufferFillI64 | BufferFillF32
            | BufferFillF64 => self.buffer_op(op, read)?,
            _ => self.object_op(op, read)?,
        }
        Ok(Flow::Next)
    }

    fn branch(&self, op: Op, read: &mut Reader<'s>) -> Flow {
        let index = if matches!(op, Op::CondBreak | Op::BrTable) { read.input() } else { 0 };
        let mut edge = read.cursor.edge();
        if op == Op::BrTable && index < u32::from(read.cursor.u16()) {
            self.store.fuel().spend(index.into());
            (0..=index).for_each(|_| edge = read.cursor.edge());
        }
        read.follow(edge, self.store.fuel());
        if op == Op::Yield {
            self.store.fuel().spend(1);
            return self.pause(edge.target);
        }
        Flow::Next
    }

    /// The next operand, a list of registers that the instruction goes through.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn paid_list(&self, cursor: &mut Cursor<'s>) -> RegisterList<'s> {
        let list = cursor.list();
        self.store.fuel().spend((list.len() / REGISTERS_PER_UNIT) as u64);
        list
    }

    fn pause(&self, position: u32) -> Flow {
        self.frame.set_position(position);
        Flow::Paused
    }

    #[inline]
    fn reader(&self, position: u32) -> Reader<'s> {
        Reader { cursor: Cursor::new(self.code, position), registers: self.registers }
    }
}

impl<'s> Reader<'s> {
    #[inline]
    fn input<T: Scalar>(&mut self) -> T {
        self.registers.get(self.cursor.u16())
    }

    #[inline]
    fn output<T: Scalar>(&mut self, value: T) {
        self.registers.set(self.cursor.u16(), value);
    }

    fn input_bits(&mut self, class: Class) -> u64 {
        self.registers.bits(class, self.cursor.u16())
    }

    fn output_bits(&mut self, class: Class, bits: u64) {
        self.registers.set_bits(class, self.cursor.u16(), bits);
    }

    /// Runs a scalar instruction from its row in the table: slower than code of its own for each,
    /// and a third of the size.
    fn evaluate(&mut self, op: Op) -> Result<(), Fault> {
        let mut operands = [0; 3];
        for (field, index) in op.fields().iter().zip(0..) {
            match *field {
                Field::In(class) => operands[index % 3] = self.input_bits(class),
                Field::Out(class) => self.output_bits(class, op.evaluate(operands)?),
                _ => {}
            }
        }
        Ok(())
    }

    /// The next operand, a ref register.
    #[inline]
    fn slot(&mut self) -> Slot<'s> {
        self.registers.slot(self.cursor.u16())
    }

    #[inline]
    fn follow(&mut self, edge: Edge<'_>, fuel: &Fuel) {
        if edge.copies().len() >= REGISTERS_PER_UNIT {
            fuel.spend((edge.copies().len() / REGISTERS_PER_UNIT) as u64);
        }
        for (from, to) in edge.copies() {
            if from & REF_BIT == 0 {
                self.registers.set(to, self.registers.get::<u32>(from));
            } else {
                self.registers.slot(to).put(self.registers.take_ref(from));
            }
        }
        // The verifier has seen the block's marker, so step over it.
        self.cursor.seek(edge.target + 1);
    }
}

impl ScalarVisitor for &mut Reader<'_> {
    type Output = Result<(), Fault>;

    #[inline]
    fn unary<A: Scalar, R: Scalar>(self, f: impl Fn(A) -> R) -> Self::Output {
        let ([a, result], registers) = (self.cursor.registers(), self.registers);
        registers.set(result, f(registers.get(a)));
        Ok(())
    }

    #[inline]
    fn binary<A: Scalar, B: Scalar, R: Scalar>(self, f: impl Fn(A, B) -> R) -> Self::Output {
        let ([a, b, result], registers) = (self.cursor.registers(), self.registers);
        registers.set(result, f(registers.get(a), registers.get(b)));
        Ok(())
    }

    #[inline]
    fn ternary<A: Scalar, B: Scalar>(self, f: impl Fn(A, B, B) -> B) -> Self::Output {
        let ([a, b, c, result], registers) = (self.cursor.registers(), self.registers);
        registers.set(result, f(registers.get(a), registers.get(b), registers.get(c)));
        Ok(())
    }

    #[inline]
    fn slow_unary<A: Scalar>(self, f: fn(A) -> A) -> Self::Output {
        let [a, result] = self.cursor.registers();
        call_unary(&self.registers, f, a, result);
        Ok(())
    }

    #[inline]
    fn slow_binary<A: Scalar, B: Scalar>(self, f: fn(A, B) -> A) -> Self::Output {
        self.binary(f)
    }

    #[inline]
    fn dividing<A: Scalar>(self, f: impl Fn(A, A) -> A) -> Self::Output {
        let (dividend, divisor): (A, A) = (self.input(), self.input());
        if divisor.to_register() == 0 {
            return Err(Fault::DivisionByZero);
        }
        self.output(f(dividend, divisor));
        Ok(())
    }

    fn other(self) -> Self::Output {
        Err(Fault::Unsupported)
    }
}

/// One copy for all library functions keeps the interpreter's loop small.
#[inline(never)]
fn call_unary<A: Scalar>(registers: &Registers<'_>, f: fn(A) -> A, operand: u16, result: u16) {
    registers.set(result, f(registers.get(operand)));
}
