//! Makes a layer of what a nest, or the code between two nests, has stored.

use yuree_core::vm::isa::Op;

use super::affine::Affine;
use super::body::{Body, Peel};
use super::region::Region;
use super::tracer::Tracer;
use crate::layer::{
    Header, Id, Kind, MOST_ACCUMULATORS, Narrow, Operation, Section, Usage, View, arrange,
    is_injective,
};
use crate::observer::{Obstacle, require};

impl Tracer<'_, '_> {
    pub(super) fn enter_loop(&mut self) -> Result<(), Obstacle> {
        if self.loops.is_empty() {
            self.flush()?;
            self.body.outside = (self.graph.len(), self.graph.views.len());
        }
        require(self.body.ended.is_none() && !self.body.has_stored(), Obstacle::SEVERAL_NESTS)?;
        self.age_loads();
        Ok(())
    }

    /// Says whether the whole nest has ended, and is to be followed again.
    pub(super) fn leave_loop(&mut self) -> Result<bool, Obstacle> {
        let header = *self.body.ended.get_or_insert_with(|| Header::new(&self.sizes));
        if !self.loops.is_empty() {
            return Ok(false);
        }
        require(
            self.body.has_stored() && self.sizes.len() == header.dims().end,
            Obstacle::IRREGULAR,
        )?;
        self.make_layer(header, self.body.outside)?;
        self.sizes.truncate(self.grid_rank);
        self.nests += 1;
        Ok(matches!(self.body.peel, Peel::Rest(..)))
    }

    pub(super) fn finish_kernel(&mut self) -> Result<(), Obstacle> {
        self.flush()?;
        let ((nodes, views), graph) = (self.body.covered, &self.graph);
        let may_fail = graph.nodes().steps.iter().skip(nodes).any(|&step| graph.can_fail(step));
        require(!may_fail && !graph.views.iter().skip(views).any(View::is_strided), Obstacle::FAILS)
    }

    /// Which way a branch on `condition` goes, if that is a scan's.
    pub(super) fn peel(&mut self, condition: Id) -> Result<bool, Obstacle> {
        let nodes = self.graph.nodes();
        let found = nodes.instruction(condition).and_then(|(op, [index, zero, _])| {
            let is_equal = matches!(op, Op::CmpEqI32 | Op::CmpEqI64);
            (is_equal || matches!(op, Op::CmpNeI32 | Op::CmpNeI64)).then_some(())?;
            let Operation::Index { view } = nodes.operation(index) else { return None };
            let view = nodes.views[usize::from(view)];
            let dim = view.moving_dims().trailing_zeros() as usize;
            let is_counter =
                view.moving_dims().is_power_of_two() && (view.base, view.strides[dim]) == (0, 1);
            (is_counter && dim >= self.grid_rank && nodes.constant(zero)? == 0)
                .then_some((dim, is_equal))
        });
        match (found.filter(|_| self.body.ended.is_none()), self.body.peel) {
            (Some((dim, is_equal)), Peel::Unused) => {
                self.body.peel = Peel::First(dim);
                Ok(is_equal)
            }
            (Some((dim, is_equal)), Peel::First(peeled)) if dim == peeled => Ok(is_equal),
            (Some((dim, is_equal)), Peel::Rest(peeled, _)) if dim == peeled => Ok(!is_equal),
            _ => Err(Obstacle::BRANCH_OR_CALL),
        }
    }

    /// Makes a layer of any stores outside loops.
    fn flush(&mut self) -> Result<(), Obstacle> {
        if !self.body.has_stored() {
            return Ok(());
        }
        self.make_layer(Header::new(&self.sizes), (self.graph.len(), self.graph.views.len()))
    }

    /// What has been loaded so far will not see the stores to come.
    fn age_loads(&mut self) {
        self.graph
            .views
            .iter_mut()
            .filter(|view| view.usage == Usage::ReadFirst)
            .for_each(|view| view.usage = Usage::Read);
        (self.body.inner_views, self.body.first_inner_node) = (0, self.graph.len());
    }

    /// Afterwards the graph has only the nodes and the views that are `kept`.
    fn make_layer(&mut self, mut header: Header, kept: (usize, usize)) -> Result<(), Obstacle> {
        let serial = self.add_effects(&mut header)?;
        self.graph.keep_failures(if serial == 0 { Section::Epilogue } else { Section::Terms })?;
        let number = self.call.map(|_| self.registers.pinned(self.ids[Region::NUMBER]));
        let is_in_scratch =
            |view: &View| view.is_strided() && self.sources.scratch(view.buffer).is_some();
        for view in self.graph.views.iter().filter(|view| is_in_scratch(view)) {
            let part = i64::from(self.sources.scratch(view.buffer).unwrap_or(0));
            require(
                view.extent(&header).is_some_and(|it| it.start >= 0 && it.end <= part),
                Obstacle::FAILS,
            )?;
        }
        let layer = self.graph.emit(header, self.sources, self.list)?;
        // Each workgroup gets a part of its own in each scratch.
        for view in layer.views.iter_mut().filter(|view| is_in_scratch(view)) {
            let (own, part) = (
                Affine { base: view.base, strides: view.strides },
                self.sources.scratch(view.buffer),
            );
            let moved = number
                .zip(part)
                .and_then(|(number, part)| own.plus_times(&number, part.into(), true));
            (view.base, view.strides) =
                moved.map(|it| (it.base, it.strides)).ok_or(Obstacle::TOO_LARGE)?;
        }
        let written = || layer.views.iter().filter(|view| view.usage == Usage::Write);
        let parallel = sized_dims(layer.header) & !serial;
        let is_regular = |view: &View| {
            view.moving_dims() & parallel == parallel && is_injective(layer.header, view)
        };
        require(written().all(is_regular), Obstacle::COLLIDING_STORES)?;
        let written = layer
            .views
            .iter()
            .filter(|view| view.usage.writes())
            .fold(0u32, |all, it| all | 1 << it.buffer);
        require(arrange(layer.header, layer.views, serial), Obstacle::TOO_LARGE)?;

        self.graph.truncate(kept.0, kept.1);
        self.age_loads();
        // Any load that is kept would be done again by later layers, after this one's stores.
        let is_load = |view: &View| view.usage.reads() || view.usage == Usage::Gather;
        if self.graph.views.iter().any(|view| is_load(view) && written >> view.buffer & 1 != 0) {
            self.registers.forget_nodes();
            self.graph.truncate(0, 0);
        }
        // A view that no step uses, and that is no memory, is left out of every layer.
        self.graph
            .views
            .iter_mut()
            .filter(|view| view.usage.writes())
            .for_each(|view| view.usage = Usage::Index);
        *self.is_reordered |= self.graph.views.iter().any(is_load);
        let Body { peel, allocated_at, .. } = self.body;
        let covered = (self.graph.len(), self.graph.views.len());
        self.body =
            Body { peel, allocated_at, covered, first_inner_node: covered.0, ..Body::default() };
        Ok(())
    }

    /// Turns the stores into effects, and gives a bit for each serial dimension.
    fn add_effects(&mut self, header: &mut Header) -> Result<u16, Obstacle> {
        if let Some(scatter) = self.body.scatter {
            require(
                !matches!(self.body.peel, Peel::First(_) | Peel::Rest(..)),
                Obstacle::BRANCH_OR_CALL,
            )?;
            header.kind = Kind::Scatter;
            return self.graph.effect(Section::Epilogue, scatter).map(|()| 0);
        }
        let stores = self.body.stores.clone();
        // Workgroups have their own scratch, so they never write the same element of it.
        let grid = (1 << self.grid_rank) - 1;
        let serial_in = |&(view, _): &(u8, Id)| {
            let view = &self.graph.views[usize::from(view)];
            sized_dims(header)
                & !view.moving_dims()
                & if self.sources.scratch(view.buffer).is_some() { !grid } else { !0 }
        };
        let serial = stores.first().map_or(0, serial_in);
        require(stores.iter().all(|store| serial_in(store) == serial), Obstacle::COLLIDING_STORES)?;
        if let Peel::First(dim) | Peel::Rest(dim, _) = self.body.peel {
            let (&[store], 0) = (&stores[..], serial) else { return Err(Obstacle::BRANCH_OR_CALL) };
            return self.add_scan(header, dim, store);
        }
        if serial == 0 {
            for &(view, value) in &stores {
                let place = self.graph.views[usize::from(view)];
                self.inner_loads(&place)
                    .for_each(|load| self.graph.views[load].usage = Usage::ReadFirst);
                self.graph.effect(Section::Epilogue, Operation::Store { value, view })?;
            }
            return Ok(0);
        }
        require(stores.len() <= MOST_ACCUMULATORS, Obstacle::TOO_LARGE)?;
        self.graph
            .views
            .iter_mut()
            .filter(|view| view.usage == Usage::ReadFirst)
            .for_each(|view| view.usage = Usage::Read);
        for (&(view, value), number) in stores.iter().zip(0..) {
            let place = self.graph.views[usize::from(view)];
            self.carry(number, &place, Usage::ReadFirst, value)?;
            let value = self.graph.add(Operation::Total { number }, place.size == 8)?;
            self.graph.effect(Section::Epilogue, Operation::Store { value, view })?;
        }
        Ok(serial)
    }

    /// Keeps what the nest loads from `place` in an accumulator, which each term sets to `value`.
    fn carry(&mut self, number: u8, place: &View, usage: Usage, value: Id) -> Result<(), Obstacle> {
        let (loads, is_wide) =
            (self.inner_loads(place).fold(0u32, |all, view| all | 1 << view), place.size == 8);
        for id in self.body.first_inner_node as Id..self.graph.len() as Id {
            if let Operation::Load { view, is_signed } = self.graph.nodes().operation(id)
                && loads >> view & 1 != 0
            {
                self.graph.replace(
                    id,
                    Operation::Accumulator {
                        number,
                        narrow: Narrow { size: place.size, is_signed },
                    },
                );
            }
        }
        let start = match loads.trailing_zeros() as u8 {
            32 => self.graph.constant(0, is_wide)?,
            view => {
                let is_loaded_outside =
                    self.graph.nodes().steps.iter().any(|step| step.view() == Some(view));
                require(!is_loaded_outside, Obstacle::CARRIED_VALUE)?;
                self.graph.views[usize::from(view)].usage = usage;
                self.graph.add(Operation::Load { view, is_signed: true }, is_wide)?
            }
        };
        self.graph.effect(Section::Prologue, Operation::Assign { value: start, number })?;
        self.graph.effect(Section::Terms, Operation::Assign { value, number })
    }

    /// The whole output is known to have no two positions at one element, so the first positions
    /// can all be done before the rest.
    fn add_scan(
        &mut self,
        header: &mut Header,
        dim: usize,
        (view, value): (u8, Id),
    ) -> Result<u16, Obstacle> {
        let output = self.graph.views[usize::from(view)];
        require(is_injective(header, &output), Obstacle::COLLIDING_STORES)?;
        self.graph.views[usize::from(view)].is_scanned = true;
        let store = Operation::Store { value, view };
        let Peel::Rest(_, first_output) = self.body.peel else {
            (header.sizes[dim], self.body.peel) = (1, Peel::Rest(dim, output));
            return self.graph.effect(Section::Epilogue, store).map(|()| 0);
        };
        require(first_output == output, Obstacle::BRANCH_OR_CALL)?;
        (header.sizes[dim], self.body.peel) = (header.sizes[dim] - 1, Peel::Done);
        for view in &mut self.graph.views {
            view.base =
                view.base.checked_add(view.strides[dim].into()).ok_or(Obstacle::TOO_LARGE)?;
            view.usage = if view.usage == Usage::ReadFirst { Usage::Read } else { view.usage };
        }
        self.inner_loads(&output).for_each(|load| self.graph.views[load].is_scanned = true);
        self.carry(0, &output, Usage::Previous, value)?;
        self.graph.effect(Section::Terms, store)?;
        Ok(1 << dim)
    }

    /// The views through which the innermost loop loads `place`.
    fn inner_loads(&self, place: &View) -> impl Iterator<Item = usize> + use<> {
        let same = self
            .graph
            .views
            .iter()
            .zip(0..)
            .filter(|(view, _)| view.usage.reads() && view.is_same_place(place));
        let views = same.fold(0u32, |all, (_, index)| all | 1 << index) & self.body.inner_views;
        (0..32).filter(move |index| views >> index & 1 != 0)
    }
}

/// A bit for each dimension with several positions.
fn sized_dims(header: &Header) -> u16 {
    header.dims().fold(0, |dims, dim| dims | u16::from(header.sizes[dim] > 1) << dim)
}
