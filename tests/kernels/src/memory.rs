//! What a kernel's bindings hold, and where they lie in the caller's tensors.

use fastrand::Rng;

use crate::dispatch::{Binding, Dispatch, Memory};
use crate::kernel::{Kernel, Type};
use crate::mutation::mutate;
use crate::shapes::Strides;

#[derive(Clone, Copy, PartialEq)]
pub struct Element {
    pub ty: Type,
    pub bytes: usize,
    pub load: &'static str,
    pub store: &'static str,
}

const fn element(ty: Type, bytes: usize, load: &'static str, store: &'static str) -> Element {
    Element { ty, bytes, load, store }
}

pub const I8: Element = element(Type::I32, 1, "i8.s", "i8");
pub const U8: Element = element(Type::I32, 1, "i8.u", "i8");
pub const I16: Element = element(Type::I32, 2, "i16.s", "i16");
pub const U16: Element = element(Type::I32, 2, "i16.u", "i16");
pub const I32: Element = element(Type::I32, 4, "i32", "i32");
pub const I64: Element = element(Type::I64, 8, "i64", "i64");
pub const F32: Element = element(Type::F32, 4, "f32", "f32");
pub const F64: Element = element(Type::F64, 8, "f64", "f64");
pub const INTEGERS: [Element; 7] = [I8, U8, I16, U16, I32, I32, I64];
pub const ELEMENTS: [Element; 9] = [I8, U8, I16, U16, I32, I32, I64, F32, F32];

#[derive(Clone)]
pub struct Array {
    pub buffer: usize,
    pub element: Element,
    pub base: i64,
    pub strides: Strides,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    /// Any value, with the edge cases of the type made likely.
    Bits,
    /// Whole numbers in this inclusive range. Small ones keep float sums exact in any order.
    Between(i64, i64),
    /// The same, except for one element, which has the third value.
    BetweenButOne(i64, i64, i64),
    /// `f32`s between -1 and 1.
    Fractions,
}

pub struct Buffer {
    pub name: String,
    pub element: Element,
    pub contents: Contents,
    pub length: usize,
    pub is_stored: bool,
    pub is_scratch: bool,
}

impl Buffer {
    pub fn new(name: String, element: Element, contents: Contents) -> Self {
        Self { name, element, contents, length: 0, is_stored: false, is_scratch: false }
    }

    fn fill(&self, rng: &mut Rng, bytes: &mut [u8]) {
        let size = self.element.bytes;
        let odd_one = rng.usize(..(bytes.len() / size).max(1));
        let whole = |value: i64| match self.element.ty {
            Type::F32 => (value as f32).to_bits().into(),
            Type::F64 => (value as f64).to_bits(),
            _ => value as u64,
        };
        for (index, slot) in bytes.chunks_exact_mut(size).enumerate() {
            let bits = match self.contents {
                Contents::Bits => any_bits(rng, self.element),
                Contents::Fractions => (rng.f32() * 2.0 - 1.0).to_bits().into(),
                Contents::BetweenButOne(_, _, value) if index == odd_one => whole(value),
                Contents::Between(low, high) | Contents::BetweenButOne(low, high, _) => {
                    whole(rng.i64(low..=high))
                }
            };
            slot.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
    }
}

/// A value of the element's type, as bits.
pub fn any_bits(rng: &mut Rng, element: Element) -> u64 {
    const FLOAT_EDGES: [f64; 14] = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.5,
        0.49999997,
        1e-40,
        8388609.0,
        2147483648.0,
        4294967296.0,
        9.3e18,
        3e38,
        f64::INFINITY,
        f64::NAN,
    ];
    let kind = rng.u8(..4);
    let float = |rng: &mut Rng| match kind {
        1 => FLOAT_EDGES[rng.usize(..FLOAT_EDGES.len())] * if rng.bool() { 1.0 } else { -1.0 },
        _ => rng.f64() * 24.0 - 12.0,
    };
    match (element.ty, kind) {
        (_, 0) => rng.u64(..),
        (Type::F32, _) => (float(rng) as f32).to_bits().into(),
        (Type::F64, _) => float(rng).to_bits(),
        (_, 1) => (1u64 << (8 * element.bytes - 1)) - rng.u64(0..=1),
        (_, 2) => rng.i64(-3..=70) as u64,
        _ => (rng.i64(..) >> rng.u32(..64)) as u64,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// No two bindings share a byte, though they may share a tensor and touch.
    Apart,
    /// Bindings share one tensor, and start at or near each other's starts and ends.
    Overlapping,
    /// One binding is shorter than the kernel needs.
    Short,
    /// One binding that the kernel stores to is read-only.
    ReadOnly,
}

impl Kernel {
    pub fn into_dispatch(mut self, placement: Placement) -> Dispatch {
        let mut body = self.body();
        if self.is_mutated {
            body = mutate(&body, &mut self.rng);
        }
        let rng = &mut self.rng;
        let buffers: Vec<_> = self.buffers.iter().filter(|buffer| !buffer.is_scratch).collect();
        let victim = match placement {
            Placement::ReadOnly => {
                let stored: Vec<_> =
                    (0..buffers.len()).filter(|&at| buffers[at].is_stored).collect();
                rng.choice(stored)
            }
            _ => rng.choice(0..buffers.len()),
        };
        // Floats that are meant to stay small must line up with each other when they overlap.
        let exact = |buffer: &&Buffer| buffer.element == F32 && buffer.contents != Contents::Bits;
        let grain = if buffers.iter().any(exact) || rng.bool() { 4 } else { 1 };

        let mut tensors = vec![Memory { bytes: Vec::new(), writable: true, is_constant: false }];
        let mut bindings: Vec<Binding> = Vec::new();
        for (index, buffer) in buffers.iter().enumerate() {
            let protected = placement == Placement::ReadOnly && Some(index) == victim;
            let own_tensor = protected || (placement != Placement::Overlapping && rng.u8(..4) != 0);
            if own_tensor {
                let writable = !protected && (buffer.is_stored || rng.u8(..4) == 0);
                let is_constant = !writable && !protected && !self.is_mutated;
                tensors.push(Memory {
                    bytes: Vec::new(),
                    writable,
                    is_constant: is_constant && rng.u8(..4) != 0,
                });
            }
            let tensor = if own_tensor { tensors.len() - 1 } else { 0 };
            let bytes = &mut tensors[tensor].bytes;
            let offset = match rng.choice(&bindings) {
                Some(other) if placement == Placement::Overlapping && rng.u8(..5) != 0 => {
                    near(rng, other, buffer.length) / grain * grain
                }
                _ if placement == Placement::Overlapping => {
                    (bytes.len() + rng.usize(..64)) / grain * grain
                }
                _ if rng.bool() => bytes.len(),
                _ => bytes.len() + rng.usize(..40),
            };
            // Bytes after the binding show a store that runs past its end.
            let end = offset + buffer.length + rng.usize(..2) * 40;
            let filler = if grain == 4 && placement == Placement::Overlapping { 0 } else { 0xA5 };
            bytes.resize(bytes.len().max(end), filler);
            buffer.fill(rng, &mut bytes[offset..][..buffer.length]);

            let mut length = buffer.length;
            if placement == Placement::Short && Some(index) == victim {
                length -= if rng.bool() { 1 } else { rng.usize(1..=length) };
            }
            bindings.push(Binding { tensor, offset, length });
        }
        let outputs = buffers
            .iter()
            .zip(&bindings)
            .filter(|it| it.0.is_stored && it.0.contents == Contents::Bits);
        let fill = outputs
            .map(|it| *it.1)
            .next_back()
            .filter(|_| placement == Placement::Apart && rng.bool());
        let fill = fill
            .map(|it| (it, 1 << (it.offset | it.length | 4).trailing_zeros().min(rng.u32(..4))));
        Dispatch {
            body,
            constants: self.constants,
            workgroups: self.workgroups,
            tensors,
            bindings,
            fill,
        }
    }
}

/// Where a binding of `length` bytes can start so as to overlap `other`.
fn near(rng: &mut Rng, other: &Binding, length: usize) -> usize {
    let a_little = rng.usize(1..=16);
    match rng.u8(..7) {
        0 | 1 => other.offset,
        2 => other.offset + a_little,
        3 => other.offset.saturating_sub(a_little),
        4 => (other.offset + other.length).saturating_sub(a_little),
        5 => (other.offset + a_little).saturating_sub(length),
        _ => other.offset + rng.usize(..other.length),
    }
}
