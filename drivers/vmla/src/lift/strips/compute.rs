//! Applies scalar instructions to lanes. The compiler vectorises each from the instruction table.

#![allow(unsafe_code)]

use bytemuck::Pod;
use yuree_core::Fault;
use yuree_core::vm::isa::{Op, Scalar, ScalarVisitor};

use super::lanes::{CHUNK, Lanes, Typed};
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
        // A value that belongs to a whole row comes in a run of equal lanes.
        let mut last = None;
        for lane in 0..self.count {
            // SAFETY: this lane was checked.
            let (a, b): (A, B) = unsafe { (a.get(lane), b.get(lane)) };
            let operands = (a.to_register(), b.to_register());
            let result = match last {
                Some((known, result)) if known == operands => result,
                _ => last.insert((operands, f(a, b)?)).1,
            };
            // SAFETY: as above.
            unsafe { output.set(lane, result) };
        }
        Ok(())
    }

    #[inline(always)]
    fn input<T: Pod>(&self, index: usize) -> Typed<'s, T> {
        self.inputs[index].typed(self.count)
    }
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
