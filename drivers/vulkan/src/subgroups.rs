//! What the compiler's kernels assume of subgroups without declaring it.

use spirv::{BuiltIn, Capability, ExecutionMode, GlslStd450Op, Op};

use crate::code::Code;

/// The subgroups that a kernel needs.
#[derive(Clone, Copy)]
pub struct Subgroups {
    pub size: u32,
    /// Whether larger ones give the same results.
    pub may_be_larger: bool,
}

impl Subgroups {
    /// `declared` is the executable's own figure, or 0.
    ///
    /// A reduction is compiled for the target's width, but declares none. Either its workgroup is one
    /// subgroup, or each thread takes its lane as `id % width`, and reads the partial result at
    /// `min(lane, subgroups - 1)`.
    pub fn of(code: &Code, declared: u32) -> Option<Self> {
        use BuiltIn::{NumSubgroups, SubgroupId, SubgroupLocalInvocationId, SubgroupSize};
        if declared != 0 {
            return Some(Self { size: declared, may_be_larger: false });
        }
        let asks_the_device = code.built_ins().any(|(it, _)| {
            matches!(it, Some(NumSubgroups | SubgroupId | SubgroupLocalInvocationId | SubgroupSize))
        });
        let reduces = code.has(Capability::GroupNonUniformArithmetic);
        if asks_the_device || !(reduces || code.has(Capability::GroupNonUniformShuffle)) {
            return None;
        }
        let [threads, ..] = code.local_size()?;
        let width = code.all(Op::UMod).find_map(|operands| {
            let &[_, lane, _, width] = operands else { return None };
            let width = code.constant(width)?;
            let last = threads.checked_div(width)?.checked_sub(1)?;
            let is_bounded = code.all(Op::ExtInst).any(|operands| {
                matches!(*operands, [_, _, _, function, value, bound] if function == GlslStd450Op::UMin as u32
                    && value == lane && code.constant(bound) == Some(last))
            });
            is_bounded.then_some(width)
        });
        // Shuffles name their lanes, but a reduction takes in all that there are.
        Some(Self { size: width.unwrap_or(threads), may_be_larger: !reduces || width.is_none() })
    }
}

/// Gives one thread to each workgroup of a kernel whose threads cannot tell themselves apart.
///
/// They would all do the same work, and an update in place, such as an FFT's, would count once only
/// if the whole workgroup ran in lockstep.
pub fn merge_identical_threads(code: &mut Code) {
    let atomics = Op::AtomicLoad as u32..=Op::AtomicXor as u32;
    let are_identical = !code.has(Capability::GroupNonUniform)
        && !code.has(Capability::CooperativeMatrixKHR)
        && !code.instructions.iter().any(|it| atomics.contains(&it.opcode))
        && code
            .built_ins()
            .all(|(it, _)| matches!(it, Some(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups)));
    for mode in code.instructions.iter_mut().filter(|it| are_identical && it.is(Op::ExecutionMode))
    {
        if let [_, mode, size @ ..] = &mut mode.operands[..]
            && *mode == ExecutionMode::LocalSize as u32
        {
            size.fill(1);
        }
    }
}
