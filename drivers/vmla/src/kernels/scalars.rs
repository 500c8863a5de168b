//! Applies an instruction to one lane after another, in as little code as can be.

#![allow(unsafe_code)]

use yuree_core::Fault;
use yuree_core::vm::isa::{Op, Scalar, ScalarVisitor};

use crate::layer::Ordered;

/// Elements at even distances. Those of a value can each be read as 64 bits.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub next: *mut u8,
    pub stride: isize,
}

/// A number in the scratch or in a step, both of which are aligned for words.
#[repr(C, packed(4))]
struct Aligned<T>(T);

impl Lanes {
    #[inline(always)]
    pub fn advance<T>(&mut self) -> *mut T {
        let after = self.next.wrapping_offset(self.stride);
        core::mem::replace(&mut self.next, after).cast()
    }

    #[inline(always)]
    pub unsafe fn take<T: Scalar>(&mut self) -> T {
        // SAFETY: the caller vouches for one more lane of a value.
        unsafe { self.advance::<Aligned<T>>().read().0 }
    }

    #[inline(always)]
    pub unsafe fn put<T: Scalar>(&mut self, value: T) {
        // SAFETY: as above.
        unsafe { self.advance::<Aligned<T>>().write(Aligned(value)) }
    }

    /// Writes all of `value` to the next lane, or its low word.
    pub unsafe fn put_as(&mut self, value: i64, is_wide: bool) {
        // SAFETY: as above.
        unsafe { if is_wide { self.put(value) } else { self.put(value as i32) } }
    }

    /// The next lane, extended as `numbers` are.
    #[inline(never)]
    pub unsafe fn take_ordered(&mut self, numbers: Ordered) -> i64 {
        // SAFETY: as above.
        let bits: i64 = unsafe { self.take() };
        match numbers {
            Ordered::I64 => bits,
            Ordered::U32 => (bits as u32).into(),
            _ => (bits as i32).into(),
        }
    }
}

/// What one step works on.
#[derive(Clone, Copy)]
pub struct Work {
    pub inputs: [Lanes; 3],
    pub output: Lanes,
    /// At least one.
    pub count: u32,
}

/// The caller of each method vouches for `count` of each of the lanes that it uses.
impl Work {
    #[inline(always)]
    pub unsafe fn map<A: Scalar, B: Scalar, C: Scalar, R: Scalar>(&self, f: impl Fn(A, B, C) -> R) {
        let Self { inputs: [mut a, mut b, mut c], mut output, count } = *self;
        // SAFETY: the caller's promise.
        repeat(
            count,
            #[inline(always)]
            || unsafe { output.put(f(a.take(), b.take(), c.take())) },
        );
    }

    #[inline(never)]
    pub unsafe fn apply(&self, op: Op) -> Result<(), Fault> {
        let is_built = cfg!(feature = "f32") || op.encoding().0.is_none();
        if is_built { op.visit(self) } else { Err(Fault::Unsupported) }
    }
}

/// At least once, which takes less code.
#[inline(always)]
pub fn repeat(mut count: u32, mut work: impl FnMut()) {
    loop {
        work();
        count -= 1;
        if count == 0 {
            return;
        }
    }
}

/// Only [`Work::apply`] visits, and its caller vouches for the lanes.
#[allow(clippy::undocumented_unsafe_blocks)]
impl ScalarVisitor for &Work {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn unary<A: Scalar, R: Scalar>(self, f: impl Fn(A) -> R) -> Self::Output {
        unsafe {
            self.map(
                #[inline(always)]
                |a, _: u32, _: u32| f(a),
            )
        };
        Ok(())
    }

    #[inline(always)]
    fn binary<A: Scalar, B: Scalar, R: Scalar>(self, f: impl Fn(A, B) -> R) -> Self::Output {
        unsafe {
            self.map(
                #[inline(always)]
                |a, b, _: u32| f(a, b),
            )
        };
        Ok(())
    }

    #[inline(always)]
    fn ternary<A: Scalar, B: Scalar>(self, f: impl Fn(A, B, B) -> B) -> Self::Output {
        unsafe { self.map(f) };
        Ok(())
    }

    #[inline(always)]
    fn dividing<A: Scalar>(self, f: impl Fn(A, A) -> A) -> Self::Output {
        let Work { inputs: [mut a, mut b, _], mut output, count } = *self;
        for _ in 0..count {
            let divisor = Some(unsafe { b.take::<A>() }).filter(|it| it.to_register() != 0);
            unsafe { output.put(f(a.take(), divisor.ok_or(Fault::DivisionByZero)?)) };
        }
        Ok(())
    }

    #[inline(always)]
    fn other(self) -> Self::Output {
        Err(Fault::Unsupported)
    }
}
