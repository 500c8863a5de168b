//! The microkernels by name, and what they share.

use core::task::Poll;

use yuree_core::vm::isa::Op;
use yuree_core::vm::native::Context;

use super::Microkernels;
use super::elementwise::{binary, copy, fill, unary};
use super::layers::Runner;
use super::outcome::{Progress, Stopped};
use super::tiles::{mmt4d, pack, tile_sizes, unpack};
use crate::kernels::InstructionSet;

impl Microkernels {
    /// Runs `work` over a tile of `sizes`, from where it paused. An empty tile needs no work.
    pub(super) fn paced(
        &mut self,
        context: Context<'_>,
        sizes: &[u64],
        work: impl FnOnce(&mut Runner<'_>) -> Result<(), Stopped>,
    ) -> Progress {
        let (kept, instructions) = (context.progress(), InstructionSet::of(self.vectors));
        let mut runner =
            Runner::new(instructions, context.store().fuel(), kept.get() as u8, kept.get() >> 8);
        match if sizes.contains(&0) { Ok(()) } else { work(&mut runner) } {
            Ok(()) => self.calls += 1,
            Err(Stopped::Paused) => {
                kept.set(runner.tasks_done << 8 | u64::from(runner.layers_done));
                return Ok(Poll::Pending);
            }
            Err(Stopped::Fault(fault)) => return Err(fault),
        }
        Ok(Poll::Ready(()))
    }
}

yuree_core::native_module! {
    impl for Microkernels as "vmvx" {
        "abs.2d.f32" => unary::<{ Op::AbsF32 as usize }>,
        "add.2d.f32" => binary::<{ Op::AddF32 as usize }>,
        "add.2d.i32" => binary::<{ Op::AddI32 as usize }>,
        "and.2d.i32" => binary::<{ Op::AndI32 as usize }>,
        "ceil.2d.f32" => unary::<{ Op::CeilF32 as usize }>,
        "copy.2d.x16" => copy::<2>,
        "copy.2d.x32" => copy::<4>,
        "copy.2d.x64" => copy::<8>,
        "copy.2d.x8" => copy::<1>,
        "ctlz.2d.i32" => unary::<{ Op::CtlzI32 as usize }>,
        "div.2d.f32" => binary::<{ Op::DivF32 as usize }>,
        "divs.2d.i32" => binary::<{ Op::DivI32S as usize }>,
        "divu.2d.i32" => binary::<{ Op::DivI32U as usize }>,
        "exp.2d.f32" => unary::<{ Op::ExpF32 as usize }>,
        "fill.2d.x32" => fill,
        "floor.2d.f32" => unary::<{ Op::FloorF32 as usize }>,
        "log.2d.f32" => unary::<{ Op::LogF32 as usize }>,
        "mmt4d" => mmt4d,
        "mul.2d.f32" => binary::<{ Op::MulF32 as usize }>,
        "mul.2d.i32" => binary::<{ Op::MulI32 as usize }>,
        "neg.2d.f32" => unary::<{ Op::NegF32 as usize }>,
        "or.2d.i32" => binary::<{ Op::OrI32 as usize }>,
        "pack" => pack,
        "query_tile_sizes.2d" => tile_sizes,
        "rsqrt.2d.f32" => unary::<{ Op::RsqrtF32 as usize }>,
        "shl.2d.i32" => binary::<{ Op::ShlI32 as usize }>,
        "shrs.2d.i32" => binary::<{ Op::ShrI32S as usize }>,
        "shru.2d.i32" => binary::<{ Op::ShrI32U as usize }>,
        "sub.2d.f32" => binary::<{ Op::SubF32 as usize }>,
        "sub.2d.i32" => binary::<{ Op::SubI32 as usize }>,
        "unpack" => unpack,
        "xor.2d.i32" => binary::<{ Op::XorI32 as usize }>,
    }
}
