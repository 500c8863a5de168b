//! Loads and stores.

use yuree_core::vm::isa::{Cursor, Field, Op};

use super::affine::Affine;
use super::refs::Ref;
use super::registers::Value;
use super::tracer::Tracer;
use crate::layer::{Id, Narrow, Operation, Usage, View};
use crate::lift::graph::is_commutative;
use crate::observer::{Obstacle, require};

/// The element that `op` loads or stores, if it does either.
pub fn element(op: Op) -> Option<Narrow> {
    use Op::*;
    let size = match op {
        BufferLoadI8U | BufferLoadI8S | BufferStoreI8 => 1,
        BufferLoadI16U | BufferLoadI16S | BufferStoreI16 => 2,
        BufferLoadI32 | BufferLoadF32 | BufferStoreI32 | BufferStoreF32 => 4,
        BufferLoadI64 | BufferLoadF64 | BufferStoreI64 | BufferStoreF64 => 8,
        _ => return None,
    };
    Some(Narrow { size, is_signed: !matches!(op, BufferLoadI8U | BufferLoadI16U) })
}

impl Tracer<'_, '_> {
    pub(super) fn access(
        &mut self,
        op: Op,
        narrow: Narrow,
        cursor: &mut Cursor<'_>,
    ) -> Result<(), Obstacle> {
        let ([buffer, index, register], is_wide) = (cursor.registers(), narrow.size == 8);
        let is_load = matches!(op.fields()[2], Field::Out(_));
        let value = match (self.read_ref(buffer)?, self.call) {
            (Ref::Buffer(buffer), _) => {
                require(self.body.may_access(), Obstacle::SEVERAL_NESTS)?;
                let index = self.registers.read(index, true)?;
                if !is_load {
                    let value = self.registers.read(register, is_wide)?;
                    let value = self.node(&value, is_wide)?;
                    return self.store(
                        buffer,
                        narrow.size,
                        &index,
                        self.graph.low_bytes(value, narrow.size),
                    );
                }
                let id = self.load(buffer, narrow, &index)?;
                self.value_of(id)
            }
            (Ref::DispatchConstants, Some(call)) if is_load && narrow.size == 4 => {
                let word: u32 =
                    call.constants.get(self.constant(index, true)?).map_err(|_| Obstacle::FAILS)?;
                Value::Index(Affine::constant(word.into()))
            }
            _ => return Err(Obstacle::IRREGULAR),
        };
        self.registers.write(register, is_wide, &value)
    }

    fn load(&mut self, buffer: u8, narrow: Narrow, index: &Value) -> Result<Id, Obstacle> {
        let Narrow { size, is_signed } = narrow;
        let operation = match index {
            Value::Index(index) => {
                let usage =
                    if self.body.stores.is_empty() { Usage::ReadFirst } else { Usage::Read };
                let view = strided(buffer, size, usage, index)?;
                let is_here = |&&(stored, _): &&(u8, Id)| {
                    self.graph.views[usize::from(stored)].is_same_place(&view)
                };
                if let Some(&(_, value)) = self.body.stores.iter().find(is_here) {
                    return self.graph.narrowed(value, narrow);
                }
                let view = self.graph.view(view)?;
                self.body.inner_views |= 1 << view;
                Operation::Load { view, is_signed }
            }
            &Value::Node(index) => Operation::Gather {
                index,
                view: self.whole(buffer, size, Usage::Gather)?,
                is_signed,
            },
        };
        self.graph.add(operation, size == 8)
    }

    fn store(&mut self, buffer: u8, size: u8, index: &Value, value: Id) -> Result<(), Obstacle> {
        match index {
            Value::Index(index) => {
                let view = self.graph.view(strided(buffer, size, Usage::Write, index)?)?;
                self.body.stores.retain(|it| it.0 != view);
                self.body.stores.push((view, value)).map_err(|_| Obstacle::TOO_LARGE)
            }
            &Value::Node(index) => {
                require(self.body.stores.is_empty(), Obstacle::COMPUTED_STORE)?;
                let view = self.whole(buffer, size, Usage::Scatter)?;
                self.body.scatter = Some(self.scatter(view, index, value));
                Ok(())
            }
        }
    }

    /// Takes the combination of a value with the word that it replaces as one step.
    fn scatter(&mut self, view: u8, index: Id, value: Id) -> Operation {
        let (nodes, target) = (self.graph.nodes(), self.graph.views[usize::from(view)]);
        let is_old = |id: Id| {
            let uses =
                nodes.steps.iter().flat_map(|step| step.inputs()).filter(|&&input| input == id);
            matches!(nodes.operation(id), Operation::Gather { index: at, view, .. }
                if at == index && nodes.views[usize::from(view)] == target.with_usage(Usage::Gather))
                && uses.count() == 1
                && usize::from(id) >= self.body.first_inner_node
        };
        let update = nodes.instruction(value).filter(|it| target.size == 4 && is_commutative(it.0));
        match update.and_then(|(op, [a, b, _])| {
            [(a, b), (b, a)].into_iter().find(|it| is_old(it.0)).map(|it| (op, it))
        }) {
            Some((op, (old, value))) => {
                self.graph.replace(old, Operation::Constant(0));
                Operation::Scatter { value, index, view, op: Some(op) }
            }
            None => Operation::Scatter { value, index, view, op: None },
        }
    }

    /// A view for computed indices. In scratch they could reach another workgroup's part.
    fn whole(&mut self, buffer: u8, size: u8, usage: Usage) -> Result<u8, Obstacle> {
        let is_alone = self.call.is_some()
            && self.registers.pinned(self.ids[super::Region::NUMBER]) == Affine::constant(0);
        require(self.sources.scratch(buffer).is_none() || is_alone, Obstacle::COMPUTED_STORE)?;
        self.graph.view(View::new(buffer, size, usage, 0, [0; _]))
    }
}

fn strided(buffer: u8, size: u8, usage: Usage, index: &Affine) -> Result<View, Obstacle> {
    View::of_elements((buffer, size, usage), index.base, index.strides.map(i64::from))
        .ok_or(Obstacle::TOO_LARGE)
}
