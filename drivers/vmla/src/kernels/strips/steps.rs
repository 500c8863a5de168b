//! Runs the steps of a section over one tile.

use core::cell::Cell;

use super::compute::Compute;
use super::fold::{self, Fold};
use super::lanes::{CHUNK, LaneMemory, Lanes, Scratch};
use super::transfer::{self, Block};
use crate::kernels::machine::Halt;
use crate::kernels::pass::Pass;
use crate::kernels::tile::{Tile, seek};
use crate::layer::{Dims, Id, Kind, MOST_SLOTS, NONE, Operation, Section, Step, Usage};

/// Stands for every dimension, and for values that depend on none.
const EVERYTHING: u16 = u16::MAX;
/// Whether dense elements are read and written where they lie, and not by way of lanes.
const IN_PLACE: bool = !cfg!(bare);

/// For each slot that holds a load, the memory that stands in for its lanes.
type Loads<'s> = [Cell<Option<Lanes<'s>>>; if IN_PLACE { MOST_SLOTS as usize } else { 0 }];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Run,
    /// Stores nothing, and refuses the layer if a computed index reaches another view.
    Rehearse,
}

pub struct Strips<'s> {
    pass: &'s Pass<'s>,
    scratch: Scratch<'s>,
    mode: Mode,
    /// The section that ran last, with its tile's rows and columns.
    last: (Section, usize, usize),
    position: Dims,
    loads: Loads<'s>,
}

/// One section on one tile.
struct Strip<'t, 's> {
    pass: &'s Pass<'s>,
    scratch: Scratch<'s>,
    mode: Mode,
    tile: &'t Tile,
    /// A bit for each dimension that moves within the tile.
    inside: u16,
    /// Stands in for the accumulators.
    sums: Option<Lanes<'t>>,
    loads: &'t Loads<'s>,
    /// Whether nothing is written before the last step, so that loads need no copy.
    writes_last: bool,
}

impl<'s> Strips<'s> {
    /// For tiles of up to `lanes` elements.
    pub fn new(pass: &'s Pass<'s>, memory: &'s mut LaneMemory, lanes: usize, mode: Mode) -> Self {
        let scratch = Scratch::new(memory, pass.layer.header, lanes);
        for &step in pass.layer.section(Section::Constants) {
            scratch.lanes_of(step).fill(step.constant().unwrap_or(0));
        }
        let (last, loads) = ((Section::Constants, 0, 0), [const { Cell::new(None) }; _]);
        Self { pass, scratch, mode, last, position: [0; _], loads }
    }

    /// The lanes of a 32-bit accumulator.
    pub fn accumulator(&self, number: u8) -> Lanes<'s> {
        self.scratch.slot(number * self.pass.layer.header.accumulator_words, false)
    }

    /// Runs a contraction's epilogue on the `sums` of `tile`, whose rows are those from `first`, a few
    /// rows at a time. Two chunks after the sums are spare.
    #[inline(never)]
    pub fn run_on_sums(
        &mut self,
        mut tile: Tile,
        first: u32,
        sums: &mut [u32],
    ) -> Result<(), Halt> {
        let (pass, rows) = (self.pass, tile.rows);
        let most = Scratch::most_lanes(pass.layer.header) as usize / tile.columns;
        let step = rows.div_ceil(rows.div_ceil(most));
        for row in (0..rows).step_by(step) {
            seek(&mut tile.position, pass.sizes(), tile.row_dims.clone(), first + row as u32);
            tile.rows = step.min(rows - row);
            let sums = Lanes::of_words(&mut sums[row * tile.columns..][..tile.lanes() + 2 * CHUNK]);
            self.run(Section::Epilogue, &tile, Some(sums))?;
        }
        Ok(())
    }

    /// Runs `section` on `tile`. A contraction gives its `sums`, one for each element.
    pub fn run(
        &mut self,
        section: Section,
        tile: &Tile,
        sums: Option<Lanes<'_>>,
    ) -> Result<(), Halt> {
        let bits = |dims: core::ops::Range<usize>| (1u16 << dims.end) - (1 << dims.start);
        let rows = if tile.rows > 1 { bits(tile.row_dims.clone()) } else { 0 };
        let inside = rows | u16::from(tile.columns > 1) << tile.column_dim;
        let (shape, mut moved) = ((section, tile.rows, tile.columns), 0);
        for dim in self.pass.layer.header.dims() {
            let last = core::mem::replace(&mut self.position[dim], tile.position[dim]);
            moved |= u16::from(last != tile.position[dim]) << dim;
        }
        if core::mem::replace(&mut self.last, shape) != shape {
            moved = EVERYTHING;
        } else if moved & rows != 0 {
            moved |= rows;
        }
        let Self { pass, scratch, mode, ref loads, .. } = *self;
        let mut steps = pass.layer.section(section);
        let writes_last = IN_PLACE && !steps.iter().rev().skip(1).any(|it| it.writes());
        let strip = Strip { pass, scratch, mode, tile, inside, sums, loads, writes_last };
        let mut target = None;
        if let (true, Section::Epilogue, Mode::Run, [earlier @ .., last, store]) =
            (writes_last, section, mode, steps)
            && let Some(memory) = strip.target_of(*last, *store)
        {
            (steps, target) = (earlier, Some((*last, memory)));
        }
        for step in steps {
            if moved == EVERYTHING || step.moving_dims() & moved != 0 || step.is_effect() {
                strip.run(*step)?;
            }
        }
        if let Some((last, output)) = target
            && let Operation::Compute { arguments, op } = last.operation()
        {
            Compute { output, ..strip.compute(last, arguments) }.apply(op)?;
        }
        Ok(())
    }
}

impl<'t, 's: 't> Strip<'t, 's> {
    #[inline(always)]
    fn run(&self, step: Step) -> Result<(), Halt> {
        use Operation::*;
        match step.operation() {
            Constant(_) | Total { .. } | Check { .. } => {}
            Load { view, is_signed } => {
                let block = self.block(view, step);
                let memory = if self.writes_last { block.in_place(step) } else { None };
                if let Some(load) = self.loads.get(usize::from(step.slot)) {
                    load.set(memory);
                }
                if memory.is_none() {
                    block.load(self.output(step), is_signed);
                }
            }
            Index { view } => self.block(view, step).count(self.output(step)),
            Store { .. } if self.mode == Mode::Rehearse => {}
            Store { value, view } => self.block(view, step).store(self.input(value)),
            Gather { index, view, is_signed } => {
                self.gather(step, view, self.input(index), is_signed)?
            }
            Scatter { value, index, view, op } => {
                let (view, count) = (self.pass.layer.view(view), self.tile.lanes());
                assert!(view.usage == Usage::Scatter);
                match self.mode {
                    Mode::Rehearse => {
                        transfer::rehearse(self.pass, view, self.input(index), count)?
                    }
                    Mode::Run => transfer::scatter(
                        self.pass,
                        view,
                        [self.input(index), self.input(value)],
                        count,
                        op,
                    )?,
                }
            }
            Compute { arguments, op } => self.compute(step, arguments).apply(op)?,
            Clamp { value, low, high } => self.compute(step, [value, low, high]).clamp(),
            Choose { first, second, choice } => {
                self.compute(step, [first, second, NONE]).choose(choice)
            }
            Rescale { value, multiplier, shift, rescale } => {
                let compute = self.compute(step, [value, multiplier, shift]);
                match [multiplier, shift].iter().all(|&id| self.is_uniform(self.step(id))) {
                    true => compute.rescale_uniformly(rescale),
                    false => compute.rescale(rescale),
                }
            }
            Accumulator { number, narrow } => {
                let copy = self.copy(self.accumulator(number, step.is_wide()), self.output(step));
                match narrow.extension() {
                    Some(op) => copy.apply(op)?,
                    None => copy.copy(),
                }
            }
            Assign { value, number } => {
                let value = self.input(value);
                self.copy(value, self.accumulator(number, value.is_wide())).copy();
            }
            Fold { term, number, op } => self.fold(term, number).combine(op, None),
            Scan { term, number, op } => {
                self.fold(term, number).combine(op, Some(self.output(step)))
            }
            Select { term, number, choice } => self.fold(term, number).select(choice, None),
            Argument { term, label, number, choice, follow } => {
                let labels = self.input(label);
                let chosen = self.accumulator(number ^ 1, labels.is_wide());
                self.fold(term, number)
                    .select(choice, Some(fold::Labels { labels, chosen, follow }));
            }
        }
        Ok(())
    }

    /// The memory that `last` can write its results to, if `store` does nothing but put them there.
    #[inline(always)]
    fn target_of(&self, last: Step, store: Step) -> Option<Lanes<'s>> {
        match (last.operation(), store.operation()) {
            (Operation::Compute { .. }, Operation::Store { value, view })
                if self.step(value) == last
                    && last.moving_dims() == store.moving_dims()
                    && self.pass.layer.view(view).usage == Usage::Write =>
            {
                self.block(view, last).in_place(last)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn compute(&self, step: Step, [a, b, c]: [Id; 3]) -> Compute<'t> {
        let first = self.input(a);
        let other = |id: Id| if id == NONE { first } else { self.input(id) };
        let (inputs, output) = ([first, other(b), other(c)], self.output(step));
        Compute { inputs, output, count: self.count(step), instructions: self.pass.instructions }
    }

    fn copy(&self, from: Lanes<'t>, output: Lanes<'t>) -> Compute<'t> {
        Compute {
            inputs: [from; 3],
            output,
            count: self.tile.lanes(),
            instructions: self.pass.instructions,
        }
    }

    fn fold(&self, term: Id, number: u8) -> Fold<'t> {
        let (terms, kind, tile) = (self.input(term), self.pass.layer.header.kind, self.tile);
        let (rows, columns) =
            if kind == Kind::AcrossOutputs { (1, tile.lanes()) } else { (tile.rows, tile.columns) };
        let accumulators = self.accumulator(number, terms.is_wide());
        Fold {
            terms,
            accumulators,
            rows,
            columns,
            folds_rows: kind == Kind::AlongTerms,
            instructions: self.pass.instructions,
        }
    }

    #[inline(never)]
    fn gather(
        &self,
        step: Step,
        view: u8,
        indices: Lanes<'_>,
        is_signed: bool,
    ) -> Result<(), Halt> {
        let (view, output) = (self.pass.layer.view(view), self.output(step));
        assert!(view.usage == Usage::Gather);
        transfer::gather(self.pass, view, is_signed, [indices, output], self.count(step))?;
        if self.is_uniform(step) {
            output.fill(output.get(0) as u64);
        }
        match self.mode {
            Mode::Rehearse => transfer::rehearse(self.pass, view, indices, self.count(step)),
            Mode::Run => Ok(()),
        }
    }

    #[inline(always)]
    fn block(&self, view: u8, step: Step) -> Block<'t, 's> {
        let is_uniform = !step.is_effect() && self.is_uniform(step);
        Block { pass: self.pass, view: self.pass.layer.view(view), tile: self.tile, is_uniform }
    }

    #[inline(always)]
    fn input(&self, id: Id) -> Lanes<'t> {
        let step = self.step(id);
        match self.sums {
            Some(sums) if step.is_total() => sums,
            _ if step.is_load()
                && let Some(memory) =
                    self.loads.get(usize::from(step.slot)).and_then(Cell::get) =>
            {
                memory
            }
            _ => self.output(step).repeating_if(self.is_uniform(step)),
        }
    }

    #[inline(always)]
    fn output(&self, step: Step) -> Lanes<'t> {
        self.scratch.lanes_of(step)
    }

    #[inline]
    fn accumulator(&self, number: u8, is_wide: bool) -> Lanes<'t> {
        self.scratch.slot(number * self.pass.layer.header.accumulator_words, is_wide)
    }

    #[inline(always)]
    fn step(&self, id: Id) -> Step {
        self.pass.layer.steps[usize::from(id)]
    }

    #[inline(always)]
    fn count(&self, step: Step) -> usize {
        if self.is_uniform(step) { 1 } else { self.tile.lanes() }
    }

    /// Whether all the lanes of `step` are the same.
    #[inline(always)]
    fn is_uniform(&self, step: Step) -> bool {
        step.moving_dims() & self.inside == 0
    }
}
