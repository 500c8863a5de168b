//! The values that scalar instructions work on, and a way to reach each instruction's meaning.

use super::{Class, Op};
use crate::Fault;

/// A number that fits a register or a pair of them.
pub trait Scalar: bytemuck::Pod {
    /// The registers that hold one.
    const CLASS: Class;
    /// Reads the low bits of `bits`.
    fn from_register(bits: u64) -> Self;
    /// The value's bits, extended with zeros.
    fn to_register(self) -> u64;
}

macro_rules! scalars {
    ($class:ident $bits:ty: $($type:ty)*) => {$(
        impl Scalar for $type {
            const CLASS: Class = Class::$class;
            #[inline(always)]
            fn from_register(bits: u64) -> Self {
                bytemuck::cast(bits as $bits)
            }
            #[inline(always)]
            fn to_register(self) -> u64 {
                bytemuck::cast::<Self, $bits>(self).into()
            }
        }
    )*};
}
scalars!(Word u32: i32 u32 f32);
scalars!(Wide u64: i64 u64 f64);

/// Receives the meaning of a scalar instruction from [`Op::visit`], as a typed closure.
///
/// The interpreter applies the closure to registers, and a lifter to many lanes at once, so the
/// two cannot disagree.
pub trait ScalarVisitor: Sized {
    /// What a visit gives.
    type Output;
    /// An instruction with one operand.
    fn unary<A: Scalar, R: Scalar>(self, f: impl Fn(A) -> R) -> Self::Output;
    /// An instruction with two operands.
    fn binary<A: Scalar, B: Scalar, R: Scalar>(self, f: impl Fn(A, B) -> R) -> Self::Output;
    /// An instruction with three operands.
    fn ternary<A: Scalar, B: Scalar>(self, f: impl Fn(A, B, B) -> B) -> Self::Output;
    /// A library function of one operand, such as `exp`, that is not worth inlining.
    fn slow_unary<A: Scalar>(self, f: fn(A) -> A) -> Self::Output {
        self.unary(f)
    }
    /// A library function of two operands.
    fn slow_binary<A: Scalar, B: Scalar>(self, f: fn(A, B) -> A) -> Self::Output {
        self.binary(f)
    }
    /// An integer division or remainder. `f` must not be given a divisor of zero.
    fn dividing<A: Scalar>(self, f: impl Fn(A, A) -> A) -> Self::Output;
    /// Any instruction that is not scalar, or that this build leaves out.
    fn other(self) -> Self::Output;
}

impl Op {
    /// Runs a scalar instruction on the bits of its operands; those past its last are ignored.
    #[inline]
    pub fn evaluate(self, operands: [u64; 3]) -> Result<u64, Fault> {
        let mut evaluation = Evaluation { operands, fault: None };
        let result = evaluation.of(self);
        evaluation.fault.map_or(Ok(result), Err)
    }
}

/// With the fault apart, a result comes back in registers, which saves flash in every instruction.
struct Evaluation {
    operands: [u64; 3],
    fault: Option<Fault>,
}

impl Evaluation {
    #[inline(never)]
    fn of(&mut self, op: Op) -> u64 {
        op.visit(self)
    }

    fn operand<T: Scalar>(&self, index: usize) -> T {
        T::from_register(self.operands[index])
    }

    fn fail(&mut self, fault: Fault) -> u64 {
        self.fault = Some(fault);
        0
    }
}

impl ScalarVisitor for &mut Evaluation {
    type Output = u64;

    fn unary<A: Scalar, R: Scalar>(self, f: impl Fn(A) -> R) -> u64 {
        f(self.operand(0)).to_register()
    }

    fn binary<A: Scalar, B: Scalar, R: Scalar>(self, f: impl Fn(A, B) -> R) -> u64 {
        f(self.operand(0), self.operand(1)).to_register()
    }

    fn ternary<A: Scalar, B: Scalar>(self, f: impl Fn(A, B, B) -> B) -> u64 {
        f(self.operand(0), self.operand(1), self.operand(2)).to_register()
    }

    fn dividing<A: Scalar>(self, f: impl Fn(A, A) -> A) -> u64 {
        if self.operand::<A>(1).to_register() == 0 {
            return self.fail(Fault::DivisionByZero);
        }
        self.binary(f)
    }

    fn other(self) -> u64 {
        self.fail(Fault::Unsupported)
    }
}

/// The float instructions that neither `core` nor `libm` has with the right meaning.
pub(super) trait Float: Copy {
    /// IEEE 754 `minimum`: NaN if either is, and -0 below +0.
    fn least(self, other: Self) -> Self;
    /// IEEE 754 `maximum`.
    fn greatest(self, other: Self) -> Self;
    /// A whole power by repeated squaring, which is how the compiler defines `fpowi`.
    fn whole_power(self, exponent: i64) -> Self;
}

macro_rules! floats {
    ($($type:ty)*) => {$(
        impl Float for $type {
            #[inline(always)]
            fn least(self, other: Self) -> Self {
                let pick = if self < other || self.is_nan() { self } else { other };
                if self == other { Self::from_bits(self.to_bits() | other.to_bits()) } else { pick }
            }

            #[inline(always)]
            fn greatest(self, other: Self) -> Self {
                let pick = if self > other || self.is_nan() { self } else { other };
                if self == other { Self::from_bits(self.to_bits() & other.to_bits()) } else { pick }
            }

            fn whole_power(self, exponent: i64) -> Self {
                let (mut power, mut square, mut bits) = (1.0, self, exponent.unsigned_abs());
                while bits != 0 {
                    if bits & 1 == 1 {
                        power *= square;
                    }
                    square *= square;
                    bits >>= 1;
                }
                if exponent < 0 { 1.0 / power } else { power }
            }
        }
    )*};
}
floats!(f32 f64);
