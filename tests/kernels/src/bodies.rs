//! Random expressions over every scalar instruction.

use std::sync::LazyLock;

use crate::kernel::{Kernel, Type, Var};
use crate::memory::{self, Element, any_bits};

/// Mnemonics by signature: operand types, then the result's. `T` is each of the group's types.
const INTEGER_OPERATIONS: &[(&str, &str)] = &[
    ("TTT", "add.T sub.T mul.T and.T or.T xor.T min.T.s min.T.u max.T.s max.T.u"),
    ("TTT", "div.T.s div.T.u rem.T.s rem.T.u"),
    ("TTTT", "fma.T"),
    ("TT", "not.T abs.T ctlz.T"),
    ("TiT", "shl.T shr.T.s shr.T.u"),
    ("TTi", "cmp.eq.T cmp.ne.T cmp.lt.T.s cmp.lt.T.u"),
    ("Ti", "cmp.nz.T"),
    ("iTTT", "select.T"),
];
const FLOAT_OPERATIONS: &[(&str, &str)] = &[
    ("TTT", "add.T sub.T mul.T div.T rem.T min.T max.T pow.T atan2.T"),
    ("TTTT", "fma.T"),
    ("TT", "abs.T neg.T ceil.T floor.T round.T round.T.even sqrt.T rsqrt.T"),
    ("TT", "atan.T cos.T sin.T exp.T exp2.T expm1.T log.T log10.T log1p.T log2.T tanh.T erf.T"),
    ("TIT", "fpowi.T"),
    (
        "TTi",
        "cmp.eq.T.o cmp.eq.T.u cmp.ne.T.o cmp.ne.T.u cmp.lt.T.o cmp.lt.T.u cmp.lte.T.o cmp.lte.T.u",
    ),
    ("Ti", "cmp.nan.T cast.T.si32 cast.T.ui32"),
    ("TI", "cast.T.si64 cast.T.ui64"),
    ("iT", "cast.si32.T cast.ui32.T"),
    ("IT", "cast.si64.T cast.ui64.T"),
    ("iTTT", "select.T"),
];
const CONVERSIONS: &[(&str, &str)] = &[
    ("ii", "trunc.i32.i8 trunc.i32.i16 ext.i8.i32.s ext.i8.i32.u ext.i16.i32.s ext.i16.i32.u"),
    ("Ii", "trunc.i64.i32"),
    ("iI", "ext.i32.i64.s ext.i32.i64.u"),
    ("if", "bitcast.i32.f32"),
    ("fi", "bitcast.f32.i32"),
    ("IF", "bitcast.i64.f64"),
    ("FI", "bitcast.f64.i64"),
    ("Ff", "trunc.f64.f32"),
    ("fF", "ext.f32.f64"),
];

struct Operation {
    mnemonic: String,
    operands: Vec<Type>,
    result: Type,
}

static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let groups = [
        (INTEGER_OPERATIONS, Type::I32),
        (INTEGER_OPERATIONS, Type::I64),
        (FLOAT_OPERATIONS, Type::F32),
        (FLOAT_OPERATIONS, Type::F64),
        (CONVERSIONS, Type::I32),
    ];
    let mut operations = Vec::new();
    for (group, own) in groups {
        for (signature, mnemonics) in group {
            let types = signature.chars().map(|letter| match letter {
                'i' => Type::I32,
                'I' => Type::I64,
                'f' => Type::F32,
                'F' => Type::F64,
                _ => own,
            });
            let mut operands: Vec<Type> = types.collect();
            let result = operands.pop().unwrap();
            operations.extend(mnemonics.split(' ').map(|mnemonic| Operation {
                mnemonic: mnemonic.replace('T', own.name()),
                operands: operands.clone(),
                result,
            }));
        }
    }
    operations
});

/// The values that a body has to work with.
#[derive(Clone, Default)]
pub struct Pool {
    pub values: Vec<Var>,
    pub uses_f64: bool,
    pub may_divide_by_zero: bool,
}

impl Pool {
    pub fn of(values: &[Var]) -> Self {
        Self { values: values.to_vec(), ..Self::default() }
    }

    /// Adds up to `most` random operations.
    pub fn compute(&mut self, k: &mut Kernel, most: usize) {
        for _ in 0..k.rng.usize(..=most) {
            let operation = &OPERATIONS[k.rng.usize(..OPERATIONS.len())];
            let is_f64 = operation.result == Type::F64 || operation.operands.contains(&Type::F64);
            if self.uses_f64 || !is_f64 {
                self.apply(k, operation);
            }
        }
    }

    fn apply(&mut self, k: &mut Kernel, Operation { mnemonic, operands, result }: &Operation) {
        let mut values: Vec<String> = operands.iter().map(|&ty| self.operand(k, ty)).collect();
        let divides = matches!(&mnemonic[..5], "div.i" | "rem.i");
        if divides && !(self.may_divide_by_zero && k.chance(0.3)) {
            values[1] = k.op(*result, format!("or.{} {}, 1", result.name(), values[1])).to_string();
        }
        if mnemonic.starts_with("bitcast.f") {
            values[0] = without_nan(k, operands[0], &values[0]).to_string();
        }
        let value = k.op(*result, format!("{mnemonic} {}", values.join(", ")));
        self.values.push(value);
    }

    fn operand(&mut self, k: &mut Kernel, ty: Type) -> String {
        if self.values.is_empty() || k.chance(0.2) {
            return literal(k, ty);
        }
        // Recent values are preferred, so that most operations reach a store.
        let back = k.rng.usize(..self.values.len()).min(k.rng.usize(..6));
        let earlier = &self.values[..self.values.len() - back];
        let same_type = earlier.iter().rfind(|value| value.ty == ty).filter(|_| k.chance(0.8));
        let value = *same_type.or(earlier.last()).unwrap();
        convert(k, value, ty).to_string()
    }

    /// A recent value that is safe to compare bit for bit.
    pub fn result(&mut self, k: &mut Kernel, ty: Type) -> Var {
        let value = match self.values.last() {
            Some(&last) if k.chance(0.6) => convert(k, last, ty).to_string(),
            _ => self.operand(k, ty),
        };
        match ty {
            Type::F32 | Type::F64 => without_nan(k, ty, &value),
            _ => (self.values.iter().find(|known| known.to_string() == value).copied())
                .unwrap_or_else(|| k.op(ty, format!("xor.{} {value}, 1", ty.name()))),
        }
    }
}

pub fn element_of(ty: Type) -> Element {
    [memory::I32, memory::I64, memory::F32, memory::F64][ty as usize]
}

pub fn literal(k: &mut Kernel, ty: Type) -> String {
    let bits = any_bits(&mut k.rng, element_of(ty));
    match ty {
        Type::I32 => (bits as i32).to_string(),
        Type::I64 => (bits as i64).to_string(),
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
    }
}

pub fn convert(k: &mut Kernel, value: Var, to: Type) -> Var {
    use Type::{F32, F64, I32, I64};
    let mnemonic = match (value.ty, to) {
        (from, to) if from == to => return value,
        (I32, I64) => "ext.i32.i64.s".to_owned(),
        (I64, I32) => "trunc.i64.i32".to_owned(),
        (F32, F64) => "ext.f32.f64".to_owned(),
        (F64, F32) => "trunc.f64.f32".to_owned(),
        (I32 | I64, _) => format!("cast.s{}.{}", value.ty.name(), to.name()),
        (F32 | F64, _) => format!("cast.{}.s{}", value.ty.name(), to.name()),
    };
    k.op(to, format!("{mnemonic} {value}"))
}

/// The engines may give a NaN different payloads, so bodies replace it before its bits are seen.
fn without_nan(k: &mut Kernel, ty: Type, value: &str) -> Var {
    let is_nan = k.op(Type::I32, format!("cmp.nan.{} {value}", ty.name()));
    k.op(ty, format!("select.{} {is_nan}, 77.25, {value}", ty.name()))
}
