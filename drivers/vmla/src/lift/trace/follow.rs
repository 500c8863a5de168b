//! Follows blocks and loops.

use yuree_core::vm::isa::{Class, Cursor, Edge, Field, Op, REF_BIT};

use super::access;
use super::affine::{Affine, Sizes};
use super::body::Body;
use super::header::{Increment, LoopHeader};
use super::refs::Refs;
use super::region::{Cut, Region};
use super::registers::{Register, Registers, Scope, Value};
use super::start::{Call, Nest};
use super::tracer::{Loop, Tracer};
use crate::lift::graph::gives_wide;
use crate::lift::lifter::{Lifter, Steps};
use crate::observer::{Obstacle, require};

/// How many instructions may be followed for each byte of a function.
const INSTRUCTIONS_PER_BYTE: usize = 4;

impl<'t, 'l> Tracer<'t, 'l> {
    /// Adds a layer to the list for each nest of the kernel, unless `region` must be cut.
    #[inline(never)]
    pub fn kernel(
        lifter: &'t mut Lifter<'l>,
        call: &'t Call<'t>,
        region: &Region,
    ) -> Result<Option<Cut>, Obstacle> {
        Self::with(lifter, call.function.code, Some(call), |tracer| {
            tracer.start_workgroups(call, region)?;
            let outcome = tracer.follow_from(0).and_then(|()| tracer.finish_kernel());
            let Some((dim, at)) = tracer.cut else { return outcome.map(|()| None) };
            let mut sizes = tracer.sizes.clone();
            sizes.truncate(tracer.grid_rank);
            let region = Region { sizes, ids: tracer.ids.map(|id| tracer.registers.pinned(id)) };
            Ok(Some(Cut { region, dim, at }))
        })
    }

    /// Adds the layer of one nest to the list, and gives the value that ends its loop.
    #[inline(never)]
    pub fn nest(lifter: &'t mut Lifter<'l>, nest: &'t Nest<'_, '_>) -> Result<u64, Obstacle> {
        let (position, values) = (nest.frame.position(), nest.frame.registers());
        let header = LoopHeader::at(nest.function.code, position).ok_or(Obstacle::IRREGULAR)?;
        for (word, register) in lifter.registers.iter_mut().zip(0..) {
            *word = Register::constant(values.get(register));
        }
        Self::with(lifter, nest.function.code, None, |tracer| {
            tracer.follow_from(position)?;
            let live = nest.liveness.at(position);
            require(
                !tracer.registers.unknown().any(|it| live.contains(it)),
                Obstacle::CARRIED_VALUE,
            )?;
            tracer.constant(header.counter, header.is_wide())
        })
    }

    #[inline(always)]
    fn with<T>(
        lifter: &'t mut Lifter<'l>,
        code: &'t [u8],
        call: Option<&'t Call<'t>>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let budget = INSTRUCTIONS_PER_BYTE * code.len();
        lifter.graph.truncate(0, 0);
        let mut tracer = Self {
            code,
            call,
            graph: &mut lifter.graph,
            list: &mut lifter.list,
            sources: &mut lifter.sources,
            is_reordered: &mut lifter.is_reordered,
            steps: lifter.steps,
            registers: Registers::new(lifter.registers),
            refs: Refs::new(),
            sizes: Sizes::new(),
            grid_rank: 0,
            ids: [0; 4],
            loops: heapless::Vec::new(),
            body: Body::default(),
            cut: None,
            nests: 0,
            budget,
        };
        let outcome = work(&mut tracer);
        (lifter.nests, lifter.work) = (tracer.nests, lifter.work + (budget - tracer.budget) as u64);
        outcome
    }

    /// A kernel's numbers are the workgroup's position, its size and the counts, each along x, y, z.
    fn start_workgroups(&mut self, call: &Call<'_>, region: &Region) -> Result<(), Obstacle> {
        (self.sizes, self.grid_rank) = (region.sizes.clone(), region.sizes.len());
        for (pin, id) in self.ids.iter_mut().zip(&region.ids) {
            *pin = self.registers.pin(id)?;
        }
        for axis in 0..3 {
            let count = Affine::constant(call.counts[axis].into());
            for (first, value) in [(0, region.ids[axis]), (3, Affine::constant(1)), (6, count)] {
                self.registers.write(first + axis as u16, false, &Value::Index(value))?;
            }
        }
        Ok(())
    }

    /// Goes on until the kernel returns, or the single nest ends.
    fn follow_from(&mut self, mut position: u32) -> Result<(), Obstacle> {
        loop {
            let header = LoopHeader::at(self.code, position);
            let edge = match header {
                Some(header) if self.loops.last().is_some_and(|it| it.header == position) => {
                    match self.close_loop(&header)? {
                        None => continue,
                        Some(_) if self.call.is_none() && self.loops.is_empty() => return Ok(()),
                        Some(exit) => exit,
                    }
                }
                Some(header) if self.open_loop(&header)? => header.body,
                _ if self.call.is_none() && self.loops.is_empty() => {
                    return Err(Obstacle::IRREGULAR);
                }
                _ => match self.block(position)? {
                    Some(edge) => edge,
                    None => return require(self.loops.is_empty(), Obstacle::BRANCH_OR_CALL),
                },
            };
            self.spend(1 + edge.copies().len())?;
            for (from, to) in edge.copies() {
                match from & REF_BIT {
                    0 => self.registers.copy(from, to)?,
                    _ => self.copy_ref(from, to)?,
                }
            }
            position = edge.target;
        }
    }

    /// Says whether the header starts a loop of several iterations. If not, it is a block like any other.
    fn open_loop(&mut self, header: &LoopHeader<'_>) -> Result<bool, Obstacle> {
        let Some((start, step, trips)) = self.count_trips(header)? else { return Ok(false) };
        self.enter_loop()?;
        let mut counter = start;
        *counter.strides.get_mut(self.sizes.len()).ok_or(Obstacle::TOO_LARGE)? = step;
        self.sizes.push(trips).map_err(|_| Obstacle::TOO_LARGE)?;
        let (registers, is_wide) = (&mut self.registers, header.is_wide());
        let open = Loop {
            header: header.offset,
            counter: registers.pin(&counter)?,
            start: registers.pin(&start)?,
            step,
            trips,
        };
        registers.time =
            registers.time.checked_add(1).filter(|&it| it < u8::MAX).ok_or(Obstacle::TOO_LARGE)?;
        let scope = Scope { time: registers.time, counter: header.counter, is_wide };
        require(
            self.loops.push(open).is_ok() && registers.scopes.push(scope).is_ok(),
            Obstacle::TOO_LARGE,
        )?;
        // Each iteration reads the bound, and may not change it.
        registers.read(header.bound, is_wide)?;
        require(header.bound.abs_diff(header.counter) > is_wide.into(), Obstacle::IRREGULAR)?;
        registers.write(header.counter, is_wide, &Value::Index(counter))?;
        require(header.flag.wrapping_sub(header.counter) > is_wide.into(), Obstacle::IRREGULAR)?;
        registers.write(header.flag, false, &Value::Index(Affine::constant(1)))?;
        Ok(true)
    }

    /// The counter's first value, its step and the number of iterations, if those are several.
    fn count_trips(
        &mut self,
        header: &LoopHeader<'_>,
    ) -> Result<Option<(Affine, i32, u32)>, Obstacle> {
        let is_wide = header.is_wide();
        let ends = [
            self.registers.read(header.counter, is_wide)?,
            self.registers.read(header.bound, is_wide)?,
        ];
        let [Value::Index(start), Value::Index(bound)] = ends else {
            return Err(Obstacle::DEPENDENT_BOUND);
        };
        let (Some((start, starts)), Some((bound, bounds))) =
            (start.exact(is_wide, &self.sizes), bound.exact(is_wide, &self.sizes))
        else {
            return Ok(None);
        };
        let distance = bound
            .plus_times(&start, -1, true)
            .filter(|_| bound.base.checked_sub(start.base).is_some());
        let Some((distance, (least, greatest))) =
            distance.and_then(|it| it.exact(true, &self.sizes))
        else {
            return Ok(None);
        };
        if greatest <= 1 || header.is_unsigned() && starts.0.min(bounds.0) < 0 {
            return Ok(None);
        }
        let Some(step) = self.find_step(header)?.filter(|&step| greatest > step.into()) else {
            return Ok(None);
        };
        let trips = |distance: i64| (distance.max(0) as u64).div_ceil(step as u64);
        if trips(least) != trips(greatest) {
            require(self.steps == Steps::LookAhead, Obstacle::DEPENDENT_BOUND)?;
            let first = trips(distance.base);
            return Err(self
                .cut_where(&distance, |it| trips(it) == first)
                .unwrap_or(Obstacle::DEPENDENT_BOUND));
        }
        let trips = i32::try_from(trips(least)).map_err(|_| Obstacle::TOO_LARGE)?;
        let end = starts.1.checked_add(i64::from(trips) * i64::from(step));
        require(end.is_some_and(|end| is_wide || end <= i32::MAX.into()), Obstacle::IRREGULAR)?;
        Ok(Some((start, step, trips as u32)))
    }

    /// `None` if the header belongs to no loop that counts up.
    fn find_step(&mut self, header: &LoopHeader<'_>) -> Result<Option<i32>, Obstacle> {
        if self.steps == Steps::AssumeOne {
            return Ok(Some(1));
        }
        let (increment, instructions) = header.find_increment(self.code);
        self.spend(instructions)?;
        let bits = match increment {
            Some(Increment::Constant(bits)) => bits,
            Some(Increment::Register(register)) => self.constant(register, header.is_wide())?,
            None => return Ok(None),
        };
        let step = if header.is_wide() { bits as i64 } else { (bits as i32).into() };
        i32::try_from(step).ok().filter(|&step| step > 0).map(Some).ok_or(Obstacle::IRREGULAR)
    }

    /// Gives the way out, or `None` if the loop is to be followed again.
    fn close_loop(&mut self, header: &LoopHeader<'t>) -> Result<Option<Edge<'t>>, Obstacle> {
        let (registers, is_wide) = (&mut self.registers, header.is_wide());
        let (open, scope) =
            self.loops.pop().zip(registers.scopes.pop()).ok_or(Obstacle::IRREGULAR)?;
        let (counter, start) = (registers.unpin(open.counter), registers.unpin(open.start));
        let Value::Index(next) = registers.read(header.counter, is_wide)? else {
            return Err(Obstacle::IRREGULAR);
        };
        let step = next.base.wrapping_sub(counter.base);
        let step = if is_wide { step } else { (step as i32).into() };
        require(next.strides == counter.strides && step == open.step.into(), Obstacle::IRREGULAR)?;
        registers.forget_since(scope.time);

        let is_again = self.leave_loop()?;
        let distance = if is_again { 0 } else { i64::from(open.trips) * i64::from(open.step) };
        let end = Affine { base: start.base.wrapping_add(distance), ..start };
        self.registers.write(header.counter, is_wide, &Value::Index(end))?;
        self.registers.write(header.flag, false, &Value::Index(Affine::constant(0)))?;
        Ok((!is_again).then_some(header.exit))
    }

    /// Follows a block to the branch that ends it, or to a return.
    fn block(&mut self, offset: u32) -> Result<Option<Edge<'t>>, Obstacle> {
        let mut cursor = Cursor::new(self.code, offset + 1);
        loop {
            self.spend(1)?;
            match cursor.op().ok_or(Obstacle::IRREGULAR)? {
                Op::Return => return Ok(None),
                Op::Br => return Ok(Some(cursor.edge())),
                Op::CondBr => {
                    let condition = self.registers.read(cursor.u16(), false)?;
                    let edges = [cursor.edge(), cursor.edge()];
                    let holds = match condition {
                        Value::Index(index) if index.is_constant() => index.base != 0,
                        Value::Node(id) => self.peel(id)?,
                        Value::Index(_) => return Err(Obstacle::BRANCH_OR_CALL),
                    };
                    return Ok(Some(edges[usize::from(!holds)]));
                }
                op if op.is_scalar() => self.compute(op, &mut cursor)?,
                op if let Some(narrow) = access::element(op) => {
                    self.access(op, narrow, &mut cursor)?
                }
                op @ (Op::ConstI32
                | Op::ConstF32
                | Op::ConstI64
                | Op::ConstF64
                | Op::ConstI32Zero
                | Op::ConstF32Zero
                | Op::ConstI64Zero
                | Op::ConstF64Zero) => {
                    let bits = match op.fields()[0] {
                        Field::Immediate(Class::Wide) => cursor.u64(),
                        Field::Immediate(_) => cursor.u32().into(),
                        _ => 0,
                    };
                    let value = Value::Index(Affine::constant(bits as i64));
                    self.registers.write(cursor.u16(), gives_wide(op), &value)?;
                }
                op => self.ref_instruction(op, &mut cursor)?,
            }
        }
    }
}
