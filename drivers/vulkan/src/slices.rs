//! Runs a grid that is larger than the device allows as several dispatches.
//!
//! `vkCmdDispatchBase` is held to the same limit, so the kernel is rewritten to take the start of its
//! slice and the size of the whole grid as six more push constants.

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use crate::code::{Code, Instruction, SPIRV_1_4};

pub const ADDED_CONSTANTS: usize = 6;
const PUSHED: u32 = StorageClass::PushConstant as u32;

/// The start and the size of each slice of `grid`, with at most `most` workgroups along each axis.
pub fn slices(grid: [u32; 3], most: [u32; 3]) -> impl Iterator<Item = ([u32; 3], [u32; 3])> {
    let starts = move |axis: usize| (0..grid[axis]).step_by(most[axis] as usize);
    let rows = starts(2).flat_map(move |z| starts(1).map(move |y| [y, z]));
    rows.flat_map(move |[y, z]| starts(0).map(move |x| [x, y, z]))
        .map(move |start| (start, [0, 1, 2].map(|at| most[at].min(grid[at] - start[at]))))
}

/// `code` for slices, given how many push constants it has. `None` if it reads its workgroup's place
/// other than as the compiler does, with loads of whole vectors.
pub fn rewrite(code: &Code, constants: usize) -> Option<Code> {
    let variable = |wanted| code.built_ins().find(|&(it, _)| it == Some(wanted)).map(|it| it.1);
    let (id, count) = (variable(BuiltIn::WorkgroupId), variable(BuiltIn::NumWorkgroups));
    let is_place =
        |operand: Option<&u32>| operand.is_some_and(|&it| [id, count].contains(&Some(it)));
    if variable(BuiltIn::GlobalInvocationId).is_some()
        || code.all(Op::AccessChain).any(|operands| is_place(operands.get(2)))
    {
        return None;
    }
    let Some(&[vector, ..]) = code.all(Op::Load).find(|operands| is_place(operands.get(2))) else {
        return Some(code.clone());
    };

    let mut code = code.clone();
    let word = *code.type_of(Op::TypeVector, vector)?.first()?;
    let added = Added::declare(&mut code, word, constants as u32 * 4)?;
    for instruction in std::mem::take(&mut code.instructions) {
        match instruction.operands[..] {
            [_, result, from, ..] if instruction.is(Op::Load) && Some(from) == id => {
                let (start, own) = (code.new_id(), code.new_id());
                added.load(&mut code, 0, [vector, start]);
                code.instructions.extend([
                    Instruction::new(Op::Load, &[vector, own, from]),
                    Instruction::new(Op::IAdd, &[vector, result, own, start]),
                ]);
            }
            [_, result, from, ..] if instruction.is(Op::Load) && Some(from) == count => {
                added.load(&mut code, 3, [vector, result]);
            }
            _ => code.instructions.push(instruction),
        }
    }
    Some(code)
}

/// The ids through which the added constants are read.
struct Added {
    variable: u32,
    word: u32,
    pointer: u32,
    /// Constants for their positions in the variable's structure.
    members: [u32; ADDED_CONSTANTS],
}

impl Added {
    /// Adds members from `offset` on to the push constants, of which a kernel has one block at most.
    fn declare(code: &mut Code, word: u32, offset: u32) -> Option<Self> {
        let existing = code.variables(StorageClass::PushConstant).next();
        let (variable, block) = existing.or_else(|| Self::declare_block(code))?;
        let mut structures = code.instructions.iter_mut().filter(|it| it.is(Op::TypeStruct));
        let members = &mut structures.find(|it| it.operands.first() == Some(&block))?.operands;
        let first = members.len() as u32 - 1;
        members.extend([word; ADDED_CONSTANTS]);

        let (pointer, members) = (code.new_id(), [(); _].map(|()| code.new_id()));
        add_global(code, Op::TypePointer, &[pointer, PUSHED, word])?;
        for (index, id) in (0..).zip(members) {
            add_global(code, Op::Constant, &[word, id, first + index])?;
            let place = [block, first + index, Decoration::Offset as u32, offset + 4 * index];
            add_decoration(code, Op::MemberDecorate, &place)?;
        }
        Some(Self { variable, word, pointer, members })
    }

    /// Gives the variable and its type, which has no members yet.
    fn declare_block(code: &mut Code) -> Option<(u32, u32)> {
        let [block, pointer, variable] = [(); 3].map(|()| code.new_id());
        add_global(code, Op::TypeStruct, &[block])?;
        add_global(code, Op::TypePointer, &[pointer, PUSHED, block])?;
        add_global(code, Op::Variable, &[pointer, variable, PUSHED])?;
        add_decoration(code, Op::Decorate, &[block, Decoration::Block as u32])?;
        // From that version on, an entry point lists every variable that it uses.
        if code.version >= SPIRV_1_4 {
            let entry_points = code.instructions.iter_mut().filter(|it| it.is(Op::EntryPoint));
            entry_points.for_each(|it| it.operands.push(variable));
        }
        Some((variable, block))
    }

    /// Reads three of them, from number `first` on, as a vector of the type and id in `result`.
    fn load(&self, code: &mut Code, first: usize, result: [u32; 2]) {
        let mut operands = Vec::from(result);
        for &member in &self.members[first..first + 3] {
            let (address, value) = (code.new_id(), code.new_id());
            code.instructions.extend([
                Instruction::new(Op::AccessChain, &[self.pointer, address, self.variable, member]),
                Instruction::new(Op::Load, &[self.word, value, address]),
            ]);
            operands.push(value);
        }
        code.instructions.push(Instruction::new(Op::CompositeConstruct, &operands));
    }
}

fn add_global(code: &mut Code, op: Op, operands: &[u32]) -> Option<()> {
    insert_before(code, Op::Function, Instruction::new(op, operands))
}

fn add_decoration(code: &mut Code, op: Op, operands: &[u32]) -> Option<()> {
    insert_before(code, Op::Decorate, Instruction::new(op, operands))
}

fn insert_before(code: &mut Code, first: Op, instruction: Instruction) -> Option<()> {
    let at = code.instructions.iter().position(|it| it.is(first))?;
    code.instructions.insert(at, instruction);
    Some(())
}

#[test]
fn slices_cover_the_grid_once() {
    let slices = Vec::from_iter(slices([5, 2, 4], [3, 2, 3]));
    assert_eq!(
        slices,
        [
            ([0, 0, 0], [3, 2, 3]),
            ([3, 0, 0], [2, 2, 3]),
            ([0, 0, 3], [3, 2, 1]),
            ([3, 0, 3], [2, 2, 1])
        ]
    );
}
