//! Applies scalar instructions to lanes. The compiler vectorises each from the instruction table.

#![allow(unsafe_code)]

use bytemuck::Pod;
use yuree_core::Fault;
use yuree_core::vm::isa::{Op, Scalar, ScalarVisitor};

use super::lanes::{CHUNK, Lanes, Typed};
use crate::lift::choice::{Choice, greater, greater_number, lesser, maximum};
use crate::lift::rescale::Rescale;
use crate::linalg::{InstructionSet, array_of};

/// One operation over the first `count` lanes.
pub struct Compute<'s> {
    pub inputs: [Lanes<'s>; 3],
    pub output: Lanes<'s>,
    pub count: usize,
    pub instructions: InstructionSet,
}

impl<'s> Compute<'s> {
    #[inline(never)]
    pub fn apply(&self, op: Op) -> Result<(), Fault> {
        op.visit(self)
    }

    #[inline(never)]
    pub fn rescale(&self, form: Rescale) {
        // The sign is a constant in each loop, so that a signed one multiplies in 32 bits.
        let with_sign = |is_unsigned| Rescale { is_unsigned, ..form };
        if form.is_unsigned {
            self.map(
                [0, 1, 2],
                #[inline(always)]
                |a, b, c| with_sign(true).apply(a, b, c),
            );
        } else {
            self.map(
                [0, 1, 2],
                #[inline(always)]
                |a, b, c| with_sign(false).apply(a, b, c),
            );
        }
    }

    #[inline(never)]
    pub fn choose(&self, choice: Choice) {
        let inputs = [0, 1, 2];
        match choice {
            Choice::Lesser => self.map(inputs, |a, b, _: f32| lesser(a, b)),
            Choice::Greater => self.map(inputs, |a, b, _: f32| greater(a, b)),
            Choice::GreaterNumber => self.map(inputs, |a, b, _: f32| greater_number(a, b)),
            Choice::Maximum => self.map(inputs, |a, b, _: f32| maximum(a, b)),
            Choice::ClampFloat => self.map(inputs, |it, low, high| greater(low, lesser(it, high))),
            Choice::ClampInteger => self.map(inputs, |it: i32, low, high| it.max(low).min(high)),
        }
    }

    /// Sets each chunk of the output to `f` of the inputs' lanes.
    #[inline(always)]
    fn map<A: Pod, B: Pod, C: Pod, R: Pod>(&self, inputs: [usize; 3], f: impl Fn(A, B, C) -> R) {
        self.instructions.vectorise(
            #[inline(always)]
            move || {
                let (a, b, c) =
                    (self.input(inputs[0]), self.input(inputs[1]), self.input(inputs[2]));
                let (output, mut lane) = (self.output.typed(self.count), 0);
                while lane < self.count {
                    // SAFETY: this chunk starts among the lanes that were checked.
                    unsafe {
                        let (a, b, c): ([A; CHUNK], [B; CHUNK], [C; CHUNK]) =
                            (a.chunk(lane), b.chunk(lane), c.chunk(lane));
                        output.set_chunk::<CHUNK>(
                            lane,
                            array_of(
                                #[inline(always)]
                                |it| f(a[it], b[it], c[it]),
                            ),
                        );
                    }
                    lane += CHUNK;
                }
            },
        );
    }

    /// As [`Compute::map`] without the stale lanes, for functions that are slow or can fail.
    #[inline(never)]
    fn map_singly<A: Scalar, B: Scalar>(
        &self,
        second: usize,
        f: impl Fn(A, B) -> Result<A, Fault>,
    ) -> Result<(), Fault> {
        let (a, b, output) = (self.input(0), self.input(second), self.output.typed(self.count));
        for first in (0..self.count).step_by(CHUNK) {
            // SAFETY: this chunk starts among the lanes that were checked.
            let (a, b): ([A; CHUNK], [B; CHUNK]) = unsafe { (a.chunk(first), b.chunk(first)) };
            let mut results = [f(a[0], b[0])?; CHUNK];
            // A value that belongs to a whole row comes in a run of equal lanes.
            if !(are_equal(a) && are_equal(b)) {
                for lane in 1..CHUNK.min(self.count - first) {
                    results[lane] = f(a[lane], b[lane])?;
                }
            }
            // SAFETY: as above.
            unsafe { output.set_chunk(first, results) };
        }
        Ok(())
    }

    #[inline(always)]
    fn input<T: Pod>(&self, index: usize) -> Typed<'s, T> {
        self.inputs[index].typed(self.count)
    }
}

#[inline(always)]
fn are_equal<T: Scalar>(chunk: [T; CHUNK]) -> bool {
    let bits = chunk[0].to_register();
    chunk.iter().fold(0, |differences, it| differences | (it.to_register() ^ bits)) == 0
}

impl ScalarVisitor for &Compute<'_> {
    type Output = Result<(), Fault>;

    fn unary<A: Scalar, R: Scalar>(self, f: impl Fn(A) -> R) -> Self::Output {
        self.map(
            [0, 0, 0],
            #[inline(always)]
            move |a, _: A, _: A| f(a),
        );
        Ok(())
    }

    fn binary<A: Scalar, B: Scalar, R: Scalar>(self, f: impl Fn(A, B) -> R) -> Self::Output {
        self.map(
            [0, 1, 0],
            #[inline(always)]
            move |a, b, _: A| f(a, b),
        );
        Ok(())
    }

    fn ternary<A: Scalar, B: Scalar>(self, f: impl Fn(A, B, B) -> B) -> Self::Output {
        self.map([0, 1, 2], f);
        Ok(())
    }

    fn slow_unary<A: Scalar>(self, f: fn(A) -> A) -> Self::Output {
        self.map_singly(0, |a, _: A| Ok(f(a)))
    }

    fn slow_binary<A: Scalar, B: Scalar>(self, f: fn(A, B) -> A) -> Self::Output {
        self.map_singly(1, |a, b| Ok(f(a, b)))
    }

    fn dividing<A: Scalar>(self, f: impl Fn(A, A) -> A) -> Self::Output {
        self.map_singly(1, |a, b: A| {
            if b.to_register() == 0 { Err(Fault::DivisionByZero) } else { Ok(f(a, b)) }
        })
    }

    fn other(self) -> Self::Output {
        Err(Fault::Unsupported)
    }
}
