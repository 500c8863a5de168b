//! A microkernel's work as small layers, which the kernels run.

use core::task::Poll;

use yuree_core::memory::{Buffer, Span};
use yuree_core::vm::isa::Op;
use yuree_core::{Fault, Fuel};

use super::outcome::Stopped;
use crate::kernels::{self, Halt, InstructionSet, Machine, Packed, Progress};
use crate::layer::{
    Checked, Contraction, Factor, Header, Kind, Layer, NONE, Numbers, Operation, Step, Usage, View,
    arrange, ensure_columns,
};

/// The elements of a buffer at an offset and strides, which count elements.
#[derive(Clone, Copy)]
pub struct Place<'p, 's>(pub Buffer<'s>, pub i64, pub &'p [i64]);

/// Runs the layers of one call in turn, from where it paused.
pub struct Runner<'r> {
    machine: Machine<'r>,
    /// How many layers were done before the pause, and how many tasks of the next.
    pub layers_done: u8,
    pub tasks_done: u64,
    layers_seen: u8,
}

impl<'r> Runner<'r> {
    pub fn new(
        instructions: InstructionSet,
        fuel: &'r Fuel,
        layers_done: u8,
        tasks_done: u64,
    ) -> Self {
        let machine = Machine {
            instructions,
            fuel,
            #[cfg(feature = "threads")]
            workers: None,
        };
        Self { machine, layers_done, tasks_done, layers_seen: 0 }
    }

    pub fn fill(
        &mut self,
        sizes: &[u64],
        target: Place<'_, '_>,
        size: u8,
        bits: u64,
    ) -> Result<(), Stopped> {
        let steps = [Operation::Constant(bits), Operation::Store { value: 0, view: 0 }];
        self.map(Kind::Fill, sizes, &[target], size, &steps)
    }

    pub fn copy(
        &mut self,
        sizes: &[u64],
        [source, target]: [Place<'_, '_>; 2],
        size: u8,
    ) -> Result<(), Stopped> {
        let steps =
            [Operation::Load { view: 1, is_signed: true }, Operation::Store { value: 0, view: 0 }];
        self.map(Kind::Copy, sizes, &[target, source], size, &steps)
    }

    /// Applies a 32-bit instruction to one input or two.
    pub fn apply<'s>(
        &mut self,
        sizes: &[u64],
        op: Op,
        [first, second, target]: [Place<'_, 's>; 3],
    ) -> Result<(), Stopped> {
        let [a, b] = [1, 2].map(|view| Operation::Load { view, is_signed: true });
        let arguments = [0, if op.fields().len() > 2 { 1 } else { NONE }, NONE];
        let steps =
            [a, b, Operation::Compute { arguments, op }, Operation::Store { value: 2, view: 0 }];
        self.map(Kind::Map, sizes, &[target, first, second], 4, &steps)
    }

    /// Adds the products to `sums`, over the last two dimensions.
    pub fn contract<'s>(
        &mut self,
        sizes: &[u64],
        numbers: Numbers,
        [left, right, sums]: [Place<'_, 's>; 3],
    ) -> Result<(), Stopped> {
        let size = if numbers == Numbers::Floats { 4 } else { 1 };
        let places = [
            (sums, 4, Usage::Write),
            (left, size, Usage::Read),
            (right, size, Usage::Read),
            (sums, 4, Usage::ReadFirst),
        ];
        let serial = 0b11 << (sizes.len() - 2);
        self.run(sizes, places.into_iter(), serial, &[], |header, views| {
            let mut contraction = Contraction::new(numbers, [1, 2].map(Factor::plain));
            (contraction.finish.addends[0], contraction.finish.target) = (3, 0);
            contraction.orient_for_target(header, views);
        })
    }

    /// The first place is the target.
    fn map(
        &mut self,
        kind: Kind,
        sizes: &[u64],
        places: &[Place<'_, '_>],
        size: u8,
        operations: &[Operation],
    ) -> Result<(), Stopped> {
        let mut steps =
            heapless::Vec::<Step, 4>::from_iter(operations.iter().map(|&it| Step::new(it, false)));
        for (step, slot) in steps.iter_mut().zip(0..) {
            step.slot = slot;
            step.set_moving_dims(u16::MAX);
        }
        let usage = |index| if index == 0 { Usage::Write } else { Usage::Read };
        let places = places.iter().zip(0..).map(|(&place, index)| (place, size, usage(index)));
        self.run(sizes, places, 0, &steps, |header, _| {
            (header.kind, header.slots, header.section_ends[3]) =
                (kind, 4, operations.len() as u16);
        })
    }

    #[inline]
    fn run<'p, 's>(
        &mut self,
        sizes: &[u64],
        places: impl Iterator<Item = (Place<'p, 's>, u8, Usage)> + Clone,
        serial: u16,
        steps: &[Step],
        finish: impl FnOnce(&mut Header, &mut [View]),
    ) -> Result<(), Stopped> {
        self.layers_seen += 1;
        if self.layers_seen <= self.layers_done {
            return Ok(());
        }
        let sizes = sizes.iter().map(|&size| u32::try_from(size).ok().filter(|&it| it < 1 << 31));
        let sizes: heapless::Vec<u32, 6> =
            sizes.collect::<Option<_>>().ok_or(Fault::OutOfBounds)?;
        let (mut header, mut views, mut buffers) = (
            Header::new(&sizes),
            heapless::Vec::<View, 4>::new(),
            heapless::Vec::<Span<'_>, 4>::new(),
        );
        // The target comes first, since an input that is written moves.
        for ((Place(buffer, offset, strides), size, usage), number) in places.zip(0..) {
            let strides = strides
                .iter()
                .zip(&sizes)
                .map(|(&stride, &size)| if size > 1 { stride } else { 0 });
            views.extend([View::of_elements((number, size, usage), offset, strides)
                .ok_or(Fault::OutOfBounds)?]);
            buffers.extend([if usage.writes() { buffer.writable_span()? } else { buffer.span() }]);
        }
        if !(arrange(&mut header, &mut views, serial) && ensure_columns(&mut header, &mut views)) {
            return Err(Fault::OutOfBounds.into());
        }
        finish(&mut header, &mut views);
        let layer = Layer { header: &header, views: &views, steps };
        let checked = Checked::in_bounds(layer, &buffers).ok_or(Fault::OutOfBounds)?;
        match kernels::run(
            &checked,
            &Packed::default(),
            &self.machine,
            Progress { tasks_done: &mut self.tasks_done, cost: &mut 0 },
        ) {
            Ok(Poll::Ready(())) => (self.layers_done, self.tasks_done) = (self.layers_seen, 0),
            Ok(Poll::Pending) => return Err(Stopped::Paused),
            Err(Halt::Fault(fault)) => return Err(fault.into()),
            Err(Halt::Refused) => return Err(Fault::InvalidArgument.into()),
        }
        Ok(())
    }
}
