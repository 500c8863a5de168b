//! Writes loop nests in the forms that IREE's compiler emits, choosing among them at random.

use std::collections::HashMap;
use std::fmt::{self, Display};

use fastrand::Rng;

use crate::allocation::allocate_registers;
use crate::memory::{Array, Buffer, Contents, Element};
use crate::shapes::{Dim, Strides};

/// The kernel's arguments: its workgroup's id, size and count, on three axes.
const ARGUMENTS: u32 = 9;
const MAX_DISPATCH_CONSTANTS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    I32,
    I64,
    F32,
    F64,
}

impl Type {
    pub fn name(self) -> &'static str {
        ["i32", "i64", "f32", "f64"][self as usize]
    }
}

/// A virtual register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Var {
    number: u32,
    pub ty: Type,
}

impl Display for Var {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bank = if matches!(self.ty, Type::I64 | Type::F64) { 'w' } else { 'i' };
        write!(f, "%{bank}{}", self.number)
    }
}

/// The function's body, or a loop that is still open.
#[derive(Default)]
struct Scope {
    lines: Vec<String>,
    counter: Option<Var>,
    step: String,
    entry_copies: String,
    back_copies: String,
    bound: String,
}

pub struct Kernel {
    pub rng: Rng,
    /// The type of counters and addresses.
    pub index: Type,
    pub buffers: Vec<Buffer>,
    pub constants: Vec<i32>,
    pub workgroups: u32,
    pub has_empty_loop: bool,
    pub is_mutated: bool,
    pub has_inexact_sums: bool,
    /// How often a size or a stride is a dispatch constant.
    dynamic: f32,
    hoists_addresses: bool,
    index_extension: &'static str,
    scopes: Vec<Scope>,
    /// Each dimension's current value, and the depth of the scope that sets it.
    counters: HashMap<u32, (Var, usize)>,
    next_number: u32,
}

impl Kernel {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            index: if rng.u8(..4) == 0 { Type::I32 } else { Type::I64 },
            dynamic: [0.0, 0.0, 0.3, 1.0][rng.usize(..4)],
            hoists_addresses: rng.u8(..3) != 0,
            index_extension: if rng.bool() { "ext.i32.i64.s" } else { "ext.i32.i64.u" },
            rng,
            buffers: Vec::new(),
            constants: Vec::new(),
            workgroups: 1,
            has_empty_loop: false,
            is_mutated: false,
            has_inexact_sums: false,
            scopes: vec![Scope::default()],
            counters: HashMap::new(),
            next_number: ARGUMENTS,
        }
    }

    pub fn body(&self) -> String {
        assert_eq!(self.scopes.len(), 1, "a loop is still open");
        let scratch = self.buffers.iter().filter(|buffer| buffer.is_scratch);
        let mut lines: Vec<String> = scratch
            .map(|buffer| format!("{} = buffer.alloc {}, 0", buffer.name, buffer.length))
            .collect();
        lines.extend_from_slice(&self.scopes[0].lines);
        allocate_registers(&lines, ARGUMENTS)
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.rng.f32() < probability
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    pub fn fresh_number(&mut self) -> u32 {
        self.next_number += 1;
        self.next_number
    }

    pub fn var(&mut self, ty: Type) -> Var {
        Var { number: self.fresh_number(), ty }
    }

    pub fn emit(&mut self, line: String) {
        self.scopes.last_mut().unwrap().lines.push(line);
    }

    /// Emits `instruction`, whose result has type `ty`.
    pub fn op(&mut self, ty: Type, instruction: String) -> Var {
        self.op_at(self.depth(), ty, instruction)
    }

    /// Emits into an enclosing scope, ahead of the loops that are open inside it.
    fn op_at(&mut self, depth: usize, ty: Type, instruction: String) -> Var {
        let result = self.var(ty);
        self.scopes[depth].lines.push(format!("{result} = {instruction}"));
        result
    }

    /// Emits an instruction on indices; `{}` in the mnemonic stands for their type.
    pub fn index_op(&mut self, mnemonic: &str, left: impl Display, right: impl Display) -> Var {
        let ty = if mnemonic.starts_with("cmp") { Type::I32 } else { self.index };
        let mnemonic = mnemonic.replace("{}", self.index.name());
        self.op(ty, format!("{mnemonic} {left}, {right}"))
    }

    pub fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    /// An index-typed operand: a literal, or a value read from the dispatch constants.
    pub fn parameter(&mut self, value: i64) -> String {
        if !self.chance(self.dynamic) || self.constants.len() >= MAX_DISPATCH_CONSTANTS {
            return value.to_string();
        }
        let low = self.dispatch_constant(value as i32);
        if self.index == Type::I32 {
            return low.to_string();
        }
        if i32::try_from(value).is_ok() && self.chance(0.7) {
            return self.op_at(0, Type::I64, format!("ext.i32.i64.s {low}")).to_string();
        }
        let high = self.dispatch_constant((value >> 32) as i32);
        let low = self.op_at(0, Type::I64, format!("ext.i32.i64.u {low}"));
        let high = self.op_at(0, Type::I64, format!("ext.i32.i64.u {high}"));
        let high = self.op_at(0, Type::I64, format!("shl.i64 {high}, 32"));
        self.op_at(0, Type::I64, format!("or.i64 {low}, {high}")).to_string()
    }

    pub fn dispatch_constant(&mut self, value: i32) -> Var {
        let position = self.constants.len();
        self.constants.push(value);
        self.op_at(0, Type::I32, format!("buffer.load.i32 constants, {position}"))
    }

    /// A dimension that the dispatch walks, with one workgroup for each step.
    pub fn workgroup_dim(&mut self, count: u32) -> Dim {
        self.workgroups = count;
        let id = Var { number: 0, ty: Type::I32 };
        let id = match self.index {
            Type::I64 => self.op_at(0, Type::I64, format!("ext.i32.i64.s {id}")),
            _ => id,
        };
        let dim = self.plain_dim(count.into());
        self.counters.insert(dim.id, (id, 0));
        dim
    }

    /// Makes `value`, set in the current scope, the position along `dim`.
    pub fn define(&mut self, dim: Dim, value: Var) {
        self.counters.insert(dim.id, (value, self.depth()));
    }

    pub fn counter(&self, dim: Dim) -> Var {
        self.counters[&dim.id].0
    }

    pub fn open(&mut self, dim: Dim) -> Var {
        let (lower, upper) = (self.parameter(dim.lower), self.parameter(dim.upper));
        self.open_between(dim, lower, upper)
    }

    /// Opens a loop with computed bounds, which must keep the counter within `dim`.
    pub fn open_between(&mut self, dim: Dim, lower: impl Display, upper: impl Display) -> Var {
        self.has_empty_loop |= dim.trips == 0;
        let counter = self.var(self.index);
        let step = match dim.step {
            1 => "1".to_owned(),
            step => self.parameter(step),
        };
        self.scopes.push(Scope {
            counter: Some(counter),
            entry_copies: format!("{counter} = {lower}"),
            bound: upper.to_string(),
            step,
            ..Scope::default()
        });
        self.define(dim, counter);
        counter
    }

    pub fn close(&mut self) {
        let mut scope = self.scopes.pop().unwrap();
        let (counter, index) = (scope.counter.unwrap(), self.index.name());
        let next = if self.chance(0.8) { counter } else { self.var(self.index) };
        if next != counter {
            scope.back_copies += &format!(" {counter} = {next}");
        }
        let label = self.fresh_number();
        self.emit(format!("br head{label}({})", scope.entry_copies));
        self.emit(format!("head{label}:"));
        let more = self.index_op("cmp.lt.{}.s", counter, scope.bound);
        self.emit(format!("cond_br {more}, body{label}, exit{label}"));
        self.emit(format!("body{label}:"));
        scope.lines.into_iter().for_each(|line| self.emit(format!("  {line}")));
        self.emit(format!("  {next} = add.{index} {counter}, {}", scope.step));
        self.emit(format!("  br head{label}({})", scope.back_copies));
        self.emit(format!("exit{label}:"));
    }

    /// Runs `body` inside a loop for each of `dims`, outermost first.
    pub fn nest(&mut self, dims: &[Dim], body: impl FnOnce(&mut Self)) {
        dims.iter().for_each(|&dim| _ = self.open(dim));
        body(self);
        dims.iter().for_each(|_| self.close());
    }

    /// A register that starts as `initial` on entry to the loop at `depth`.
    pub fn carry(&mut self, depth: usize, ty: Type, initial: impl Display) -> Var {
        let carried = self.var(ty);
        self.scopes[depth].entry_copies += &format!(", {carried} = {initial}");
        carried
    }

    /// Copies `next` into `carried` on the way back to the top of the current loop.
    pub fn pass_on(&mut self, carried: Var, next: Var) {
        self.scopes.last_mut().unwrap().back_copies += &format!(" {carried} = {next}");
    }

    /// An array in a binding of its own, sized to hold it.
    pub fn array(&mut self, element: Element, contents: Contents, strides: Strides) -> Array {
        let bindings = self.buffers.iter().filter(|buffer| !buffer.is_scratch).count();
        self.buffers.push(Buffer::new(format!("b{bindings}"), element, contents));
        self.view(self.buffers.len() - 1, element, strides, 0)
    }

    /// An array in memory that the kernel allocates for itself.
    pub fn scratch(&mut self, element: Element, strides: Strides) -> Array {
        let name = format!("scratch{}", self.buffers.len());
        self.buffers
            .push(Buffer { is_scratch: true, ..Buffer::new(name, element, Contents::Bits) });
        self.view(self.buffers.len() - 1, element, strides, 0)
    }

    /// An array whose lowest element is number `first` of `buffer`, which grows to hold it.
    pub fn view(&mut self, buffer: usize, element: Element, strides: Strides, first: i64) -> Array {
        let (mut base, mut last) = (first, first);
        for &(dim, stride) in &strides {
            let lowest = if stride < 0 { dim.last() } else { dim.lower };
            base = base.wrapping_sub(lowest.wrapping_mul(stride));
            last += (dim.last() - dim.lower) * stride.abs();
        }
        let length = &mut self.buffers[buffer].length;
        *length = (*length).max((last as usize + 1) * element.bytes);
        Array { buffer, element, base, strides }
    }

    pub fn address(&mut self, array: &Array) -> Var {
        let (ty, index) = (self.index, self.index.name());
        let mut terms: Vec<_> =
            (array.strides.iter()).map(|&(dim, stride)| (self.counters[&dim.id], stride)).collect();
        terms.sort_by_key(|((_, depth), _)| *depth);
        let mut sum = None;
        for ((counter, depth), stride) in terms {
            let at = if self.hoists_addresses { depth } else { self.depth() };
            let factor = self.parameter(stride);
            sum = Some(match (sum, factor.as_str()) {
                (None, "1") => counter,
                (None, _) => self.op_at(at, ty, format!("mul.{index} {counter}, {factor}")),
                (Some(sum), "1") => self.op_at(at, ty, format!("add.{index} {sum}, {counter}")),
                (Some(sum), "-1") => self.op_at(at, ty, format!("sub.{index} {sum}, {counter}")),
                (Some(sum), _) if self.chance(0.3) => {
                    self.op_at(at, ty, format!("fma.{index} {counter}, {factor}, {sum}"))
                }
                (Some(sum), _) => {
                    let term = self.op_at(at, ty, format!("mul.{index} {factor}, {counter}"));
                    self.op_at(at, ty, format!("add.{index} {term}, {sum}"))
                }
            });
        }
        let sum = match sum {
            None => self.op(ty, format!("const.{index} {}", array.base)),
            Some(sum) if array.base == 0 => sum,
            Some(sum) => {
                let base = self.parameter(array.base);
                self.index_op("add.{}", sum, base)
            }
        };
        self.widen(sum)
    }

    /// Turns an index into the 64-bit offset that loads and stores take.
    pub fn widen(&mut self, index: Var) -> Var {
        match index.ty {
            Type::I64 => index,
            _ => self.op(Type::I64, format!("{} {index}", self.index_extension)),
        }
    }

    pub fn load(&mut self, array: &Array) -> Var {
        let address = self.address(array);
        self.load_at(array, address)
    }

    pub fn load_at(&mut self, array: &Array, address: Var) -> Var {
        let (Element { ty, load, .. }, name) = (array.element, &self.buffers[array.buffer].name);
        self.op(ty, format!("buffer.load.{load} {name}, {address}"))
    }

    pub fn store(&mut self, array: &Array, value: impl Display) {
        let address = self.address(array);
        self.store_at(array, address, value);
    }

    pub fn store_at(&mut self, array: &Array, address: Var, value: impl Display) {
        let buffer = &mut self.buffers[array.buffer];
        buffer.is_stored = true;
        let line =
            format!("buffer.store.{} {}, {address}, {value}", array.element.store, buffer.name);
        self.emit(line);
    }
}
