//! Prints bytecode, from the core's table of instructions.

use std::collections::HashMap;
use std::io::{self, Write};

use yuree_core::vm::isa::{
    Class, IMPORT_BIT, MOVE_BIT, Op, Operand, REF_BIT, RegisterList, ref_index,
};
use yuree_core::{Defect, Module};

use super::bytecode::{Instruction, instructions};
use super::constants::is_name;
use super::declaration::type_name;

/// The entry of a segment list for an argument that does not repeat.
const NOT_VARIADIC: u16 = 0xFFFF;

/// Prints the module, then each module of kernels in it. Gives the first defect, if there is one.
pub fn disassemble(module: &Module<'_>, out: &mut impl Write) -> io::Result<Option<Defect>> {
    writeln!(out, "module @{}", module.name().escape_debug())?;
    let mut defect = Listing::of(*module).print(out)?;
    for (index, bytes) in module.constants().enumerate() {
        if let Ok(kernels) = Module::parse(bytes) {
            writeln!(out, "\nmodule @{} in constant {index}", kernels.name().escape_debug())?;
            defect = defect.or(Listing::of(kernels).print(out)?);
        }
    }
    Ok(defect)
}

struct Listing<'m> {
    module: Module<'m>,
    constants: Vec<&'m [u8]>,
    export_names: HashMap<u32, &'m str>,
}

impl<'m> Listing<'m> {
    fn of(module: Module<'m>) -> Self {
        let export_names = module.exports().map(|it| (it.function(), it.name())).collect();
        Self { module, constants: module.constants().collect(), export_names }
    }

    fn print(&self, out: &mut impl Write) -> io::Result<Option<Defect>> {
        let mut first_defect = None;
        for index in 0..self.module.function_count() {
            let signature = self.module.signature(index).unwrap_or_default();
            let arguments = join(signature.argument_types().map(type_name));
            let results = join(signature.result_types().map(type_name));
            writeln!(out, "\nfunc {}({arguments}) -> ({results})", self.function_name(index))?;
            for instruction in instructions(self.module.function(index).map_or(&[], |it| it.code)) {
                match instruction {
                    Ok(Instruction { op: Op::Block, offset, .. }) => {
                        writeln!(out, "^{offset:04x}:")?
                    }
                    Ok(instruction) => writeln!(out, "  {}", self.line(&instruction))?,
                    Err(defect) => {
                        writeln!(out, "  (damaged from here: {defect})")?;
                        first_defect.get_or_insert(defect);
                    }
                }
            }
        }
        Ok(first_defect)
    }

    fn line(&self, Instruction { offset, op, operands }: &Instruction<'_>) -> String {
        let (written, read): (Vec<&Operand<'_>>, _) =
            operands.iter().partition(|it| matches!(it, Operand::Out(..) | Operand::Outputs(_)));
        let text = |operands: Vec<&Operand<'_>>| {
            join(operands.iter().map(|it| self.operand(*op, it)).filter(|it| !it.is_empty()))
        };
        let (written, read) = (text(written), text(read));
        let assign = if written.is_empty() { "" } else { " = " };
        format!("{offset:04x}  {written}{assign}vm.{} {read}", op.mnemonic()).trim_end().into()
    }

    fn operand(&self, op: Op, operand: &Operand<'_>) -> String {
        let registers = |list: RegisterList<'_>| join(list.iter().map(register));
        match *operand {
            Operand::In(Class::Wide, first) | Operand::Out(Class::Wide, first) => {
                format!("%i{first}:{}", u32::from(first) + 1)
            }
            Operand::In(_, number) | Operand::Out(_, number) => register(number),
            Operand::Immediate(bits) => match op {
                Op::ConstF32 => format!("{:?}", f32::from_bits(bits as u32)),
                Op::ConstF64 => format!("{:?}", f64::from_bits(bits)),
                Op::ConstI32 => (bits as i32).to_string(),
                _ => (bits as i64).to_string(),
            },
            Operand::Global(Class::Ref, index) => format!("refs[{index}]"),
            Operand::Global(_, offset) => format!("globals[{offset}]"),
            Operand::Type(index) => format!("type {index}"),
            Operand::Rodata(index) => match self.constants.get(index as usize) {
                Some(name) if is_name(name) => format!("{index} \"{}\"", name.escape_ascii()),
                Some(bytes) => format!("{index} ({} bytes)", bytes.len()),
                None => format!("{index} (missing)"),
            },
            Operand::Function(index) => self.function_name(index),
            Operand::Choices(_, list) => format!("[{}]", registers(list)),
            Operand::Inputs(list) | Operand::Outputs(list) => registers(list),
            Operand::Segments(lengths) => {
                let variadic = lengths.iter().filter(|&length| length != NOT_VARIADIC);
                format!("repeats [{}]", join(variadic.map(|length| length.to_string())))
            }
            Operand::Edge(edge) => {
                let copy = |(from, to)| format!("{} = {}", register(to), register(from));
                match join(edge.copies().map(copy)) {
                    copies if copies.is_empty() => format!("^{:04x}", edge.target),
                    copies => format!("^{:04x}({copies})", edge.target),
                }
            }
            Operand::Text(text) => format!("\"{}\"", text.escape_ascii()),
        }
    }

    fn function_name(&self, index: u32) -> String {
        let name = match index & IMPORT_BIT {
            0 => self.export_names.get(&index).copied(),
            _ => self.module.import(index & !IMPORT_BIT).map(|import| import.name),
        };
        name.map_or_else(|| format!("@{index}"), |name| format!("@{}", name.escape_debug()))
    }
}

/// `%iN` holds a number and `%rN` a ref, which is `%RN` at its last use.
fn register(number: u16) -> String {
    match (number & REF_BIT, number & MOVE_BIT) {
        (0, _) => format!("%i{number}"),
        (_, 0) => format!("%r{}", ref_index(number)),
        _ => format!("%R{}", ref_index(number)),
    }
}

fn join(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}
