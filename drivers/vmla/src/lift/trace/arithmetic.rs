//! Scalar instructions: on constants at once, on indices while they stay linear, and else in the graph.

use yuree_core::vm::isa::{Class, Cursor, Field, Op};

use super::affine::{self, Affine};
use super::registers::Value;
use super::tracer::Tracer;
use crate::layer::{Id, MOST_DIMS, Operation, Usage, View};
use crate::lift::graph::{is_division, is_quotient};
use crate::observer::{Obstacle, require};

const ZERO: Affine = Affine::constant(0);

impl Tracer<'_, '_> {
    pub(super) fn compute(&mut self, op: Op, cursor: &mut Cursor<'_>) -> Result<(), Obstacle> {
        let (output, inputs) = op.fields().split_last().ok_or(Obstacle::IRREGULAR)?;
        let is_wide =
            |field: &Field| matches!(field, Field::In(Class::Wide) | Field::Out(Class::Wide));
        let (mut values, mut registers) =
            ([Value::Node(0), Value::Node(0), Value::Node(0)], [0; 3]);
        for ((value, register), field) in values.iter_mut().zip(&mut registers).zip(inputs) {
            *register = cursor.u16();
            self.registers.read_into(*register, is_wide(field), value)?;
        }
        let (has_wide_inputs, target) = (is_wide(&inputs[0]), cursor.u16());
        if is_division(op) && self.split_for(&values, has_wide_inputs)? {
            self.registers.read_into(registers[0], has_wide_inputs, &mut values[0])?;
        }
        match &self.on_indices(op, &values[..inputs.len()], has_wide_inputs) {
            Ok(Some(value)) => self.registers.write(target, is_wide(output), value),
            Ok(None) => {
                let mut ids = [0; 3];
                for ((id, value), field) in ids.iter_mut().zip(&values).zip(inputs) {
                    *id = self.node(value, is_wide(field))?;
                }
                let id = self.graph.compute(op, &ids[..inputs.len()])?;
                self.registers.write(target, is_wide(output), &self.value_of(id))
            }
            Err(obstacle) => Err(*obstacle),
        }
    }

    pub(super) fn value_of(&self, id: Id) -> Value {
        self.graph
            .nodes()
            .constant(id)
            .map_or(Value::Node(id), |bits| Value::Index(Affine::constant(bits as i64)))
    }

    pub(super) fn node(&mut self, value: &Value, is_wide: bool) -> Result<Id, Obstacle> {
        match value {
            Value::Node(id) => Ok(*id),
            Value::Index(index) if index.is_constant() => {
                self.graph.constant(index.base as u64, is_wide)
            }
            Value::Index(index) => {
                let view =
                    self.graph.view(View::new(0, 1, Usage::Index, index.base, index.strides))?;
                self.graph.add(Operation::Index { view }, is_wide)
            }
        }
    }

    /// The result, if it needs no node of its own.
    fn on_indices(
        &mut self,
        op: Op,
        values: &[Value],
        is_wide: bool,
    ) -> Result<Option<Value>, Obstacle> {
        use Op::*;
        let constant = |index: &Affine| index.is_constant().then_some(index.base);
        let [a, b, c] = match values {
            [Value::Index(condition), yes, no]
                if matches!(op, SelectI32 | SelectI64 | SelectF32 | SelectF64)
                    && condition.is_constant() =>
            {
                return Ok(Some(if condition.base != 0 { *yes } else { *no }));
            }
            [Value::Index(a)] => [a, &ZERO, &ZERO],
            [Value::Index(a), Value::Index(b)] => [a, b, &ZERO],
            [Value::Index(a), Value::Index(b), Value::Index(c)] => [a, b, c],
            _ => return Ok(None),
        };
        if a.is_constant() && b.is_constant() && c.is_constant() {
            let bits = op
                .evaluate([a.base as u64, b.base as u64, c.base as u64])
                .map_err(|_| Obstacle::FAILS)?;
            return Ok(Some(Value::Index(Affine::constant(bits as i64))));
        }
        // The rest of a scan looks one term back, which is negative only where it does not run.
        let natural = |(index, (least, _)): (Affine, (i64, i64))| {
            let skipped =
                self.body.resumed_dim(self.sizes.len()).map_or(0, |dim| index.strides[dim]);
            (least + i64::from(skipped.max(0)) >= 0).then_some(index)
        };
        let index = match op {
            AddI32 | AddI64 => a.plus_times(b, 1, is_wide),
            SubI32 | SubI64 => a.plus_times(b, -1, is_wide),
            MulI32 | MulI64 | FmaI32 | FmaI64 => match (constant(a), constant(b)) {
                (_, Some(factor)) => c.plus_times(a, factor, is_wide),
                (Some(factor), _) => c.plus_times(b, factor, is_wide),
                _ => None,
            },
            ShlI32 | ShlI64 => constant(b).and_then(|it| {
                ZERO.plus_times(a, 1 << (it & if is_wide { 63 } else { 31 }), is_wide)
            }),
            TruncI64I32 => Some(*a),
            ExtI32I64S => a.exact(false, &self.sizes).map(|it| it.0),
            ExtI32I64U => a.exact(false, &self.sizes).and_then(natural),
            CmpLtI32S | CmpLtI64S | CmpLtI32U | CmpLtI64U | MinI32S | MinI64S | MaxI32S
            | MaxI64S => return self.order(op, [a, b], is_wide),
            CmpEqI32 | CmpEqI64 | CmpNeI32 | CmpNeI64 | CmpNzI32 | CmpNzI64 => {
                return self.equality(op, [a, b], is_wide);
            }
            _ if is_division(op) => self.division(a, b, is_wide).and_then(|(dividend, divisor)| {
                let (quotient, remainder) = dividend.divide(divisor, &self.sizes)?;
                Some(if is_quotient(op) { quotient } else { remainder })
            }),
            _ => None,
        };
        Ok(index.map(Value::Index))
    }

    /// A comparison, a minimum or a maximum, if it goes the same way throughout.
    fn order(
        &mut self,
        op: Op,
        [a, b]: [&Affine; 2],
        is_wide: bool,
    ) -> Result<Option<Value>, Obstacle> {
        use Op::*;
        let (Some((a, (least_a, _))), Some((b, (least_b, _)))) =
            (a.exact(is_wide, &self.sizes), b.exact(is_wide, &self.sizes))
        else {
            return Ok(None);
        };
        let difference =
            a.plus_times(&b, -1, true).filter(|_| a.base.checked_sub(b.base).is_some());
        let Some((difference, (least, greatest))) =
            difference.and_then(|it| it.exact(true, &self.sizes))
        else {
            return Ok(None);
        };
        // Of equal numbers, either is the minimum.
        let is_comparison = !matches!(op, MinI32S | MinI64S | MaxI32S | MaxI64S);
        let is_less = match (least >= 0, greatest < i64::from(!is_comparison)) {
            _ if matches!(op, CmpLtI32U | CmpLtI64U) && least_a.min(least_b) < 0 => {
                return Ok(None);
            }
            (false, false) if self.loops.is_empty() || !is_comparison => {
                let is_first_less = difference.base < 0;
                return self
                    .cut_where(&difference, |it| (it < 0) == is_first_less)
                    .map_or(Ok(None), Err);
            }
            (false, false) => return Ok(None),
            (is_at_least, _) => !is_at_least,
        };
        Ok(Some(Value::Index(match is_comparison {
            true => Affine::constant(is_less.into()),
            false if is_less == matches!(op, MinI32S | MinI64S) => a,
            false => b,
        })))
    }

    /// Compares the difference with zero, which takes one index where the two would take two.
    fn equality(
        &mut self,
        op: Op,
        [a, b]: [&Affine; 2],
        is_wide: bool,
    ) -> Result<Option<Value>, Obstacle> {
        let Some(difference) = a.plus_times(b, -1, is_wide) else { return Ok(None) };
        let is_equal = matches!(op, Op::CmpEqI32 | Op::CmpEqI64);
        let op = match (is_equal, is_wide) {
            (true, true) => Op::CmpEqI64,
            (true, false) => Op::CmpEqI32,
            (false, true) => Op::CmpNeI64,
            (false, false) => Op::CmpNeI32,
        };
        if difference
            .exact(is_wide, &self.sizes)
            .is_some_and(|(_, (least, greatest))| least > 0 || greatest < 0)
        {
            return Ok(Some(Value::Index(Affine::constant((!is_equal).into()))));
        }
        let arguments =
            [self.node(&Value::Index(difference), is_wide)?, self.graph.constant(0, is_wide)?];
        let id = self.graph.compute(op, &arguments)?;
        Ok(Some(self.value_of(id)))
    }

    /// A dividend that is never negative and a positive constant divisor.
    fn division(
        &self,
        dividend: &Affine,
        divisor: &Affine,
        is_wide: bool,
    ) -> Option<(Affine, i64)> {
        let (dividend, (least, _)) = dividend.exact(is_wide, &self.sizes)?;
        let (divisor, _) = divisor.exact(is_wide, &self.sizes).filter(|it| it.0.is_constant())?;
        (least >= 0 && divisor.base > 0).then_some((dividend, divisor.base))
    }

    /// The compiler collapses loops, and the grid, into one dimension, and recovers their counters
    /// by division. This splits dimensions again until those are linear, and says whether it did.
    fn split_for(&mut self, values: &[Value; 3], is_wide: bool) -> Result<bool, Obstacle> {
        let [Value::Index(dividend), Value::Index(divisor), _] = values else { return Ok(false) };
        let Some((mut dividend, divisor)) = self.division(dividend, divisor, is_wide) else {
            return Ok(false);
        };
        let (rank, mut dim) = (self.sizes.len(), 0);
        while dim < self.sizes.len() {
            let (stride, size) = (i64::from(dividend.strides[dim]), self.sizes[dim]);
            if (1..divisor).contains(&stride) && divisor % stride == 0 {
                let inner = u32::try_from(divisor / stride).unwrap_or(u32::MAX);
                // A row of workgroups may start or end partway through a period.
                if dim < self.grid_rank && dividend.only_dim().is_some() {
                    let before_period = ((divisor - 1).saturating_sub(dividend.base % divisor)
                        / stride)
                        .saturating_add(1);
                    let at = if before_period < inner.into() {
                        before_period as u32
                    } else {
                        size / inner * inner
                    };
                    self.cut_at(dim, at).map_or(Ok(()), Err)?;
                }
                if inner < size && size.is_multiple_of(inner) {
                    self.split(dim, inner)?;
                    affine::split(&mut dividend.strides, dim, inner).ok_or(Obstacle::TOO_LARGE)?;
                }
            }
            dim += 1;
        }
        Ok(self.sizes.len() > rank)
    }

    fn split(&mut self, dim: usize, inner: u32) -> Result<(), Obstacle> {
        require(self.sizes.len() < MOST_DIMS && !self.body.is_peeled(), Obstacle::TOO_LARGE)?;
        self.sizes[dim] /= inner;
        self.sizes.insert(dim + 1, inner).map_err(|_| Obstacle::TOO_LARGE)?;
        self.grid_rank += usize::from(dim < self.grid_rank);
        let in_use = self.registers.indices_in_use();
        let indices =
            self.registers.indices.iter_mut().enumerate().filter(|it| in_use >> it.0 & 1 != 0);
        let mut all = indices
            .map(|it| &mut it.1.strides)
            .chain(self.graph.views.iter_mut().map(|it| &mut it.strides));
        all.try_for_each(|strides| affine::split(strides, dim, inner)).ok_or(Obstacle::TOO_LARGE)
    }
}
