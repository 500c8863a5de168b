//! The `vmvx.*` imports against plain loops.
#![cfg(feature = "microkernels")]

mod elementwise;
mod tiles;

use fastrand::Rng;
use yuree_core::{Error, Fault};
use yuree_kernels::dispatch::{Binding, Dispatch, Memory, Setup};
use yuree_vmla::{Engine, Vectors};

/// A call of one import, whose buffers are `b0`, `b1`, ... and of which the last is the output.
#[derive(Clone)]
struct Invocation {
    name: &'static str,
    arguments: Vec<String>,
    buffers: Vec<Vec<u8>>,
}

impl Invocation {
    fn new(name: &'static str, arguments: &str, buffers: Vec<Vec<u8>>) -> Self {
        let arguments = arguments.split_whitespace().map(str::to_owned).collect();
        Self { name, arguments, buffers }
    }

    fn dispatch(&self) -> Dispatch {
        dispatch(format!("call vmvx.{} {}", self.name, self.arguments.join(", ")), &self.buffers)
    }

    /// The output buffer after the call.
    fn output(&self) -> Vec<u8> {
        let dispatch = self.dispatch();
        run(&dispatch).unwrap_or_else(|error| panic!("{error}\n{dispatch}"))
    }

    fn assert_gives(&self, expected: &[u8]) {
        assert!(self.output() == expected, "wrong output from\n{}", self.dispatch());
    }

    /// Checks that a valid call, whose buffers end at their last element, fails once it is spoilt.
    fn assert_checks_its_buffers(&self) {
        for index in 0..self.buffers.len() {
            let mut short = self.dispatch();
            short.bindings[index].length -= 1;
            assert_eq!(run(&short), Err(Fault::OutOfBounds.into()), "{short}");
        }
        let mut protected = self.dispatch();
        protected.tensors.last_mut().unwrap().writable = false;
        let untouched = self.buffers.last().unwrap().clone();
        assert_eq!(run(&protected), Ok(untouched), "{protected}");

        for position in (0..self.arguments.len()).filter(|&at| self.arguments[at].starts_with('b'))
        {
            self.assert_refuses(position, "null");
            self.assert_refuses(position, "bindings");
        }
    }

    /// Checks that offsets, strides and sizes which reach far outside any buffer are refused.
    fn assert_checks_numbers(&self, positions: impl IntoIterator<Item = usize>) {
        for position in positions {
            for number in [-1000, 1 << 31, 1 << 32, 1 << 62, i64::MAX, i64::MIN] {
                self.assert_refuses(position, number);
            }
        }
    }

    fn assert_refuses(&self, position: usize, argument: impl ToString) {
        let mut spoilt = self.clone();
        spoilt.arguments[position] = argument.to_string();
        let dispatch = spoilt.dispatch();
        assert!(matches!(run(&dispatch), Err(Error::Fault(_))), "not refused:\n{dispatch}");
    }
}

/// Binds each buffer at an odd offset of a tensor of its own.
fn dispatch(body: String, buffers: &[Vec<u8>]) -> Dispatch {
    let tensors = buffers.iter().enumerate().map(|(index, bytes)| Memory {
        is_constant: false,
        bytes: [&[0], &bytes[..]].concat(),
        writable: index + 1 == buffers.len(),
    });
    let bindings = (buffers.iter().enumerate()).map(|(tensor, bytes)| Binding {
        tensor,
        offset: 1,
        length: bytes.len(),
    });
    Dispatch {
        body,
        fill: None,
        constants: Vec::new(),
        workgroups: 1,
        tensors: tensors.collect(),
        bindings: bindings.collect(),
    }
}

/// The last buffer after the dispatch, which must not depend on the engine or on pauses.
fn run(dispatch: &Dispatch) -> Result<Vec<u8>, Error> {
    let module = dispatch.assemble();
    let outcome = dispatch.run(&module, Setup::of(Engine::default(), Vectors::Best, u64::MAX));
    let paused = dispatch.run(&module, Setup::of(Engine::Reference, Vectors::Portable, 3));
    assert!(outcome.tensors == paused.tensors, "pausing changed the result of\n{dispatch}");
    Ok(outcome.tensors?.pop().unwrap()[1..].to_vec())
}

/// A matrix within a buffer, measured in elements.
#[derive(Clone, Copy)]
struct View {
    offset: usize,
    strides: [usize; 2],
    sizes: [usize; 2],
}

impl View {
    /// Contiguous rows, perhaps with gaps between them.
    fn rows(rng: &mut Rng, sizes: [usize; 2]) -> Self {
        Self { offset: rng.usize(..5), strides: [sizes[1] + rng.usize(..3), 1], sizes }
    }

    /// Any layout that gives each element a place of its own.
    fn distinct(rng: &mut Rng, sizes: [usize; 2]) -> Self {
        let rows = Self::rows(rng, sizes);
        match rng.u8(..4) {
            0 => Self { strides: [1, sizes[0] + rng.usize(..3)], ..rows },
            1 => Self { strides: [rows.strides[0] * 2, 2], ..rows },
            _ => rows,
        }
    }

    fn at(self, row: usize, column: usize) -> usize {
        self.offset + row * self.strides[0] + column * self.strides[1]
    }

    /// The elements up to and including the last.
    fn length(self) -> usize {
        self.at(self.sizes[0].max(1) - 1, self.sizes[1].max(1) - 1) + 1
    }

    fn points(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.sizes[0]).flat_map(move |row| (0..self.sizes[1]).map(move |column| (row, column)))
    }

    fn random_bytes(self, rng: &mut Rng, element_size: usize) -> Vec<u8> {
        (0..self.length() * element_size).map(|_| rng.u8(..)).collect()
    }

    /// The offset and both strides, as arguments.
    fn arguments(self) -> String {
        format!("{} {} {}", self.offset, self.strides[0], self.strides[1])
    }
}

fn element(bytes: &[u8], size: usize, index: usize) -> &[u8] {
    &bytes[index * size..][..size]
}

fn set_element(bytes: &mut [u8], index: usize, value: &[u8]) {
    bytes[index * value.len()..][..value.len()].copy_from_slice(value);
}

fn word(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(element(bytes, 4, index).try_into().unwrap())
}
