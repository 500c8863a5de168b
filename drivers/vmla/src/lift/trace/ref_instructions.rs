//! Follows the instructions that find buffers and move refs.

use yuree_core::memory::Kind;
use yuree_core::vm::isa::{Cursor, MOVE_BIT, Op, ref_index};

use super::refs::Ref;
use super::tracer::Tracer;
use crate::lift::source::Origin;
use crate::observer::{Obstacle, require};

impl Tracer<'_, '_> {
    pub(super) fn read_ref(&mut self, register: u16) -> Result<Ref, Obstacle> {
        match self.call {
            Some(_) => Ok(self.refs.get(register)),
            None => self
                .sources
                .number(Origin::Register, ref_index(register) as u32, 0)
                .map(Ref::Buffer),
        }
    }

    pub(super) fn copy_ref(&mut self, from: u16, to: u16) -> Result<(), Obstacle> {
        require(self.loops.is_empty(), Obstacle::CARRIED_VALUE)?;
        let value = self.refs.get(from);
        if from & MOVE_BIT != 0 {
            self.refs.set(from, Ref::Unknown);
        }
        self.refs.set(to, value);
        Ok(())
    }

    pub(super) fn ref_instruction(
        &mut self,
        op: Op,
        cursor: &mut Cursor<'_>,
    ) -> Result<(), Obstacle> {
        let call = self.call.filter(|_| self.loops.is_empty()).ok_or(Obstacle::BRANCH_OR_CALL)?;
        let (origin, at, length) = match op {
            Op::DiscardRefs => {
                let list = cursor.list();
                list.iter().for_each(|register| self.refs.set(register, Ref::Unknown));
                return self.spend(list.len());
            }
            Op::ListGetRef => {
                let (list, index) =
                    (self.refs.get(cursor.u16()), self.constant(cursor.u16(), false)?);
                let is_buffer = call.instance.type_admits(cursor.u32(), Kind::BUFFER);
                require(
                    list == Ref::Bindings && index < call.bindings as u64 && is_buffer,
                    Obstacle::FAILS,
                )?;
                (Origin::Binding, index as usize, 0)
            }
            Op::ConstRefRodata => {
                let range =
                    call.instance.module().constant_range(cursor.u32()).ok_or(Obstacle::FAILS)?;
                (Origin::Constant, range.start, range.len() as u64)
            }
            Op::BufferAlloc => {
                let length = self.constant(cursor.u16(), true)?;
                cursor.u16();
                // Scratch is known by the instruction that made it, so that may run only once.
                require(self.body.allocated_at < cursor.position(), Obstacle::BRANCH_OR_CALL)?;
                self.body.allocated_at = cursor.position();
                (Origin::Scratch, cursor.position() as usize, length)
            }
            _ => return Err(Obstacle::BRANCH_OR_CALL),
        };
        let (Ok(at), Ok(length)) = (at.try_into(), length.try_into()) else {
            return Err(Obstacle::TOO_LARGE);
        };
        self.refs.set(cursor.u16(), Ref::Buffer(self.sources.number(origin, at, length)?));
        Ok(())
    }
}
