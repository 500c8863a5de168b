//! Applies scalar instructions to lanes. The compiler vectorises each from the instruction table.

#![allow(unsafe_code)]

use bytemuck::Pod;
use yuree_core::Fault;
use yuree_core::vm::isa::{Op, Scalar, ScalarVisitor};

use super::lanes::{CHUNK, Lanes, Typed};
use crate::kernels::scalars::Work;
use crate::kernels::simd::{InstructionSet, Job, Simd, array_of};
use crate::layer::{Choice, Ordered, Relation, Rescale};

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
        match op {
            // SAFETY: see `work`.
            _ if cfg!(bare) => unsafe { self.work([0, 1, 2]).apply(op) },
            _ if !cfg!(feature = "f32") && op.encoding().0.is_some() => Err(Fault::Unsupported),
            // The library's root is assembly, which the compiler does not vectorise.
            Op::SqrtF32 | Op::RsqrtF32 => {
                self.instructions.run(SquareRoot(self));
                if op == Op::RsqrtF32 {
                    Self { inputs: [self.output; 3], ..*self }
                        .map([0, 0, 0], |root: f32, _: f32, _: f32| 1.0 / root);
                }
                Ok(())
            }
            _ => op.visit(self),
        }
    }

    /// Copies the first input.
    #[inline(never)]
    pub fn copy(&self) {
        match self.output.is_wide() {
            true => self.map([0, 0, 0], |a: u64, _: u64, _: u64| a),
            false => self.map([0, 0, 0], |a: u32, _: u32, _: u32| a),
        }
    }

    #[inline(never)]
    pub fn clamp(&self) {
        self.map([0, 1, 2], |value: i32, low, high| value.max(low).min(high));
    }

    /// A signed rescale by a multiplier and a shift that are the same in all lanes.
    #[inline(never)]
    pub fn rescale_uniformly(&self, form: Rescale) {
        let [multiplier, shift] = [1, 2].map(|input| self.inputs[input].get(0) as i32);
        if cfg!(bare) || form.is_unsigned || !(0..64).contains(&shift) {
            return self.rescale(form);
        }
        if shift as u32 <= Rescale::SHORT_SHIFT {
            // The sign that so short a shift brings in is not kept, and AVX2 has no such shift.
            let half = Rescale::half(shift as u32);
            let product = move |value: i32| (i64::from(value) * i64::from(multiplier)) as u64;
            return self.map(
                [0, 0, 0],
                #[inline(always)]
                move |value, _: i32, _: i32| (product(value).wrapping_add(half) >> shift) as u32,
            );
        }
        self.instructions.run(UniformRescale {
            compute: self,
            form,
            multiplier,
            shift: shift as u32,
        });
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
        const LESS: u8 = Relation::Less.bit();
        const GREATER: u8 = Relation::Greater.bit();
        const AT_MOST: u8 = LESS | Relation::Equal.bit();
        const AT_LEAST: u8 = GREATER | Relation::Equal.bit();
        // Most choices are one comparison, if the number that wins over a NaN comes first.
        let (choice, inputs) = match choice.takes_second(Relation::FirstIsNan) {
            true => (choice.swapped(), [1, 0, 0]),
            false => (choice, [0, 1, 0]),
        };
        macro_rules! choose {
            ($type:ty, $a:ident, $b:ident, $result:expr) => {
                self.map(
                    inputs,
                    #[inline(always)]
                    move |$a: $type, $b: $type, _: $type| $result,
                )
            };
        }
        match (choice.numbers, choice.second_wins) {
            (Ordered::F32, LESS) if !cfg!(bare) => choose!(f32, a, b, if a < b { b } else { a }),
            (Ordered::F32, AT_MOST) if !cfg!(bare) => {
                choose!(f32, a, b, if a <= b { b } else { a })
            }
            (Ordered::F32, GREATER) if !cfg!(bare) => choose!(f32, a, b, if a > b { b } else { a }),
            (Ordered::F32, AT_LEAST) if !cfg!(bare) => {
                choose!(f32, a, b, if a >= b { b } else { a })
            }
            (Ordered::F64, _) if cfg!(feature = "f64") => choose!(f64, a, b, choice.apply(a, b)),
            _ => choose!(f32, a, b, choice.apply(a, b)),
        }
    }

    /// Sets each vector of the output to `f` of the first input's.
    #[inline(always)]
    fn map_vectors<S: Simd>(&self, f: impl Fn(S::Vector) -> S::Vector) {
        let (input, output) = (self.input::<u32>(0), self.output.typed::<u32>(self.count));
        for lane in (0..self.count).step_by(CHUNK) {
            // SAFETY: this chunk starts among the lanes that were checked.
            let mut words: [u32; CHUNK] = unsafe { input.chunk(lane) };
            for vector in words.chunks_exact_mut(S::WIDTH) {
                let result = f(bytemuck::pod_read_unaligned(bytemuck::cast_slice(vector)));
                vector.copy_from_slice(bytemuck::cast_slice(&[result]));
            }
            // SAFETY: as above.
            unsafe { output.set_chunk(lane, words) };
        }
    }

    /// Sets each chunk of the output to `f` of the inputs' lanes.
    #[inline(always)]
    fn map<A: Scalar, B: Scalar, C: Scalar, R: Scalar>(
        &self,
        inputs: [usize; 3],
        f: impl Fn(A, B, C) -> R,
    ) {
        if cfg!(bare) {
            // SAFETY: see `work`.
            return unsafe { self.work(inputs).map(f) };
        }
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

    /// For bare metal, where all lanes have a spare chunk after them and so suit any type.
    #[inline(never)]
    fn work(&self, inputs: [usize; 3]) -> Work {
        let lanes = |input: usize| self.inputs[inputs[input]].singly(self.count);
        let (output, count) = (self.output.singly(self.count), self.count as u32);
        Work { inputs: [lanes(0), lanes(1), lanes(2)], output, count }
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

struct SquareRoot<'c, 's>(&'c Compute<'s>);

impl Job for SquareRoot<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        self.0.map_vectors::<S>(
            #[inline(always)]
            |vector| simd.sqrt_f32(vector),
        );
    }
}

struct UniformRescale<'c, 's> {
    compute: &'c Compute<'s>,
    form: Rescale,
    multiplier: i32,
    /// From 32 to 63.
    shift: u32,
}

impl Job for UniformRescale<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { compute, form, multiplier, shift } = self;
        let mut rounding = [simd.splat(0); 2];
        let bits = (Rescale::half(shift) + form.nudge(shift) as u64).to_le_bytes();
        bytemuck::bytes_of_mut(&mut rounding).as_chunks_mut().0.fill(bits);
        let (multiplier, shift) = (simd.splat(multiplier as u32), simd.splat(shift - 32));
        match form.rounds_twice {
            true => compute.map_vectors::<S>(
                #[inline(always)]
                |it| simd.rescale::<true>(it, multiplier, rounding, shift),
            ),
            false => compute.map_vectors::<S>(
                #[inline(always)]
                |it| simd.rescale::<false>(it, multiplier, rounding, shift),
            ),
        }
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

/// Whether `op` runs one lane at a time.
#[cfg(feature = "lifted")]
pub fn is_slow(op: Op) -> bool {
    struct IsSlow;

    impl ScalarVisitor for IsSlow {
        type Output = bool;

        fn unary<A: Scalar, R: Scalar>(self, _: impl Fn(A) -> R) -> bool {
            false
        }

        fn binary<A: Scalar, B: Scalar, R: Scalar>(self, _: impl Fn(A, B) -> R) -> bool {
            false
        }

        fn ternary<A: Scalar, B: Scalar>(self, _: impl Fn(A, B, B) -> B) -> bool {
            false
        }

        fn slow_unary<A: Scalar>(self, _: fn(A) -> A) -> bool {
            true
        }

        fn slow_binary<A: Scalar, B: Scalar>(self, _: fn(A, B) -> A) -> bool {
            true
        }

        fn dividing<A: Scalar>(self, _: impl Fn(A, A) -> A) -> bool {
            true
        }

        fn other(self) -> bool {
            false
        }
    }
    !matches!(op, Op::SqrtF32 | Op::RsqrtF32) && op.visit(IsSlow)
}
