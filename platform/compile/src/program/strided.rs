//! A layer that owns its lists, and has an operand for each view.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use yuree_core::memory::Span;
use yuree_vmla::unstable::{
    self, Header, Id, Kind, Layer, Operation, Section, Step, Usage, View, is_injective,
};

use super::graph::{Operand, Slice};

/// View `n` is of buffer `n`, which is its operand and holds no more than it reaches.
#[derive(Clone)]
pub struct Strided {
    pub header: Header,
    pub views: Vec<View>,
    pub steps: Vec<Step>,
    pub operands: Vec<Operand>,
}

impl Strided {
    /// Repeats the low `size` bytes of `pattern`, in `rows` runs that are `pitch` apart.
    pub fn fill(target: Slice, pattern: u64, size: usize, [rows, pitch]: [usize; 2]) -> Self {
        let run = target.length - (rows - 1) * pitch;
        let mut layer = Self::moving(Kind::Fill, &[rows as u32, (run / size) as u32]);
        layer.steps.push(Step::new(Operation::Constant(pattern), size == 8));
        layer.header.section_ends = [1, 1, 1, 2];
        let view = layer.add_view(Usage::Write, size, &[pitch, size], Operand::Tensor(target));
        layer.steps.push(Step::new(Operation::Store { value: 0, view }, false));
        layer
    }

    pub fn copy(source: Operand, target: Slice) -> Self {
        let mut layer = Self::moving(Kind::Copy, &[target.length as u32]);
        let view = layer.add_view(Usage::ReadFirst, 1, &[1], source);
        let mut load = Step::new(Operation::Load { view, is_signed: false }, false);
        load.set_moving_dims(1);
        let view = layer.add_view(Usage::Write, 1, &[1], Operand::Tensor(target));
        layer.steps = vec![load, Step::new(Operation::Store { value: 0, view }, false)];
        layer.header.section_ends = [0, 0, 0, 2];
        layer
    }

    fn moving(kind: Kind, sizes: &[u32]) -> Self {
        let mut header = Header::new(sizes);
        (header.kind, header.slots) = (kind, 1);
        Self { header, views: Vec::new(), steps: Vec::new(), operands: Vec::new() }
    }

    pub fn add_view(
        &mut self,
        usage: Usage,
        size: usize,
        strides: &[usize],
        operand: Operand,
    ) -> u8 {
        let (view, strides) = (
            self.views.len() as u8,
            std::array::from_fn(|dim| strides.get(dim).map_or(0, |&it| it as i32)),
        );
        self.views.push(View::new(view, size as u8, usage, 0, strides));
        self.operands.push(operand);
        self.header.view_count += 1;
        view
    }

    pub fn layer(&self) -> Layer<'_> {
        Layer { header: &self.header, views: &self.views, steps: &self.steps }
    }

    /// Whether a view has each byte of its operand, once.
    pub fn covers(&self, view: usize) -> bool {
        let (header, view) = (&self.header, &self.views[view]);
        let moving = header.dims().filter(|&dim| view.strides[dim] != 0);
        let bytes =
            moving.map(|dim| i64::from(header.sizes[dim])).product::<i64>() * i64::from(view.size);
        view.is_strided() && is_injective(header, view) && view.extent(header) == Some(0..bytes)
    }

    /// Whether it reads something that it writes through this view, or the reverse.
    pub fn is_in_place(&self, view: usize) -> bool {
        let has_place = |view: usize| {
            self.operands[view].slice().filter(|_| self.views[view].usage != Usage::Gather)
        };
        (0..self.views.len()).any(|other| {
            self.views[other].usage.writes() != self.views[view].usage.writes()
                && has_place(other)
                    .zip(has_place(view))
                    .is_some_and(|(one, other)| one.overlaps(other))
        })
    }

    /// The source and the target, if it copies bytes that follow one another, in their order.
    pub fn as_plain_copy(&self) -> Option<(&Operand, Slice)> {
        let [source, target] =
            [self.steps.first()?.view()?, self.steps.last()?.view()?].map(usize::from);
        let is_plain = self.header.kind == Kind::Copy
            && self.views[source].strides == self.views[target].strides
            && self.covers(target);
        Some((&self.operands[source], self.operands[target].slice()?)).filter(|_| is_plain)
    }

    /// The constants and one `section` as a map over the dimensions that it runs for. It may still
    /// have views that no step uses.
    pub fn section_as_map(&self, section: Section) -> Self {
        let (constants, ids) =
            (self.header.section(Section::Constants), self.header.section(section));
        let mut map = self.clone();
        map.retain_steps(|id| constants.contains(&id) || ids.contains(&id));
        let rank = if section == Section::Terms { self.header.rank } else { self.header.parallel };
        let (header, serial) = (&mut map.header, usize::from(rank)..);
        (header.kind, header.rank, header.parallel) = (Kind::Map, rank, rank);
        header.contraction = unstable::Contraction::UNUSED;
        header.section_ends =
            [constants.end, constants.end, constants.end, map.steps.len()].map(|it| it as Id);
        header.sizes[serial.clone()].fill(1);
        map.views.iter_mut().for_each(|view| view.strides[serial.clone()].fill(0));
        map
    }

    /// No step that is kept may use one that is not.
    pub fn retain_steps(&mut self, is_kept: impl Fn(usize) -> bool) {
        let renumbered = |id: Id| (0..usize::from(id)).filter(|&it| is_kept(it)).count() as Id;
        let kept = self.steps.iter().enumerate().filter(|it| is_kept(it.0));
        self.steps = kept.map(|it| *it.1).collect();
        self.steps
            .iter_mut()
            .flat_map(Step::inputs_mut)
            .for_each(|input| *input = renumbered(*input));
        self.header.section_ends = self.header.section_ends.map(renumbered);
    }

    /// For any layer but a contraction.
    pub fn drop_unused_views(&mut self) {
        let (views, operands) =
            (std::mem::take(&mut self.views), std::mem::take(&mut self.operands));
        let mut numbers = vec![None; views.len()];
        for step in &mut self.steps {
            let Some(old) = step.view().map(usize::from) else { continue };
            step.set_view(*numbers[old].get_or_insert_with(|| {
                let mut view = views[old];
                view.buffer = self.views.len() as u8;
                self.views.push(view);
                self.operands.push(operands[old].clone());
                view.buffer
            }));
        }
        self.header.view_count = self.views.len() as u8;
    }

    /// Runs a layer that reads only constants, and gives what it writes through each view.
    pub fn evaluate(&self) -> Option<Vec<Vec<u8>>> {
        let length = |(view, operand): (&View, &Operand)| match operand {
            Operand::Tensor(slice) => view.usage.writes().then_some(vec![0; slice.length]),
            Operand::Constant(_) => Some(Vec::new()),
        };
        let mut written: Vec<Vec<u8>> =
            self.views.iter().zip(&self.operands).map(length).collect::<Option<_>>()?;
        let buffers =
            Vec::from_iter(self.operands.iter().zip(&mut written).map(|(operand, bytes)| {
                match operand {
                    Operand::Constant(bytes) => Span::constant(bytes),
                    Operand::Tensor(_) => {
                        Span::of_cells(Cell::from_mut(&mut bytes[..]).as_slice_of_cells())
                    }
                }
            }));
        unstable::run(self.layer(), &buffers).ok()?;
        written.retain(|bytes| !bytes.is_empty());
        Some(written)
    }

    /// The offsets of a view's elements at all positions in `dims`, in order.
    pub fn offsets(&self, view: usize, dims: Range<usize>) -> Vec<i64> {
        let view = &self.views[view];
        dims.fold(vec![view.base], |offsets, dim| {
            let steps =
                (0..self.header.sizes[dim]).map(|at| i64::from(at) * i64::from(view.strides[dim]));
            offsets
                .into_iter()
                .flat_map(|offset| steps.clone().map(move |step| offset + step))
                .collect()
        })
    }
}

/// A step that gives the value of `step` in another way.
pub fn replacing(step: Step, operation: Operation, is_wide: bool) -> Step {
    let mut other = Step::new(operation, is_wide);
    other.slot = step.slot;
    other.set_moving_dims(step.moving_dims());
    other
}

/// The operand of a view that reaches no memory.
pub fn nothing() -> Operand {
    Operand::Constant(Arc::new([]))
}

/// Stands for a tensor that [`Strided::evaluate`] writes.
pub fn result(length: usize) -> Operand {
    Operand::Tensor(Slice { tensor: 0, start: 0, length })
}
