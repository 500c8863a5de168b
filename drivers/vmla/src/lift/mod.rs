//! The lifted engine.
//!
//! At load, `trace` follows each loop nest and builds a `graph` of its values, which becomes a
//! `plan`. The interpreter runs the kernel up to a nest's header. There `values` works out the
//! strides, `nest` checks bounds and independence, and a kernel from [`crate::linalg`] or the
//! general `strips` does the work. A nest that fails any check is simply interpreted.

mod choice;
mod constants;
mod graph;
mod kernel;
mod launch;
mod liveness;
mod nest;
mod node;
mod pattern;
mod plan;
mod rescale;
mod slots;
mod stages;
mod strips;
mod trace;
mod values;

use core::cell::Cell;

use yuree_core::Fault;
use yuree_core::format::Function;
use yuree_core::memory::{Handle, Kind, Owned, Slot};
use yuree_core::vm::{Breakpoints, Frame, Instance};

use crate::Vectors;
use crate::linalg::InstructionSet;
use crate::observer::Obstacle;
use constants::Constants;
use graph::Graph;
pub(crate) use launch::Launch;
use launch::Reach;
use liveness::Liveness;
use node::{Id, Node};
use plan::{Plan, Site};
pub(crate) use stages::Stages;
use trace::{Header, Tracer, Word};

/// The most nodes in one nest.
const MOST_NODES: usize = 1024;
/// The size of the hash table in which equal plans find each other.
const KNOWN_PLANS: usize = 61;
/// How many instructions may be traced for each byte of a function, over all attempts. A real nest
/// is traced at most twice for each of its loops.
const TRACES_PER_BYTE: usize = 3;

yuree_core::handle! {
    /// The plans of a module: breakpoints at their headers, and for each function an [`Obstacle`] and
    /// a chain of [`Site`]s.
    pub(crate) struct Plans: PRIVATE
}

/// What became of the nest at a breakpoint.
pub(crate) enum Outcome {
    Done {
        multiply_adds: u64,
        /// The counts of the workgroups that are now done, if the plan was for several.
        covered: Option<[u32; 3]>,
    },
    Paused,
    /// A check failed, so the interpreter must run it.
    Refused,
    /// A stage was refused, so the dispatch must start again without them.
    Abandoned,
    /// The breakpoint was a false alarm.
    NoPlan,
}

impl<'s> Plans<'s> {
    pub fn new(instance: Instance<'s>) -> Result<Owned<'s, Self>, Fault> {
        let (store, module) = (instance.object().store(), instance.module());
        let (words, functions) = (Breakpoints::words_for(&module), module.function_count());
        let plans: Owned<Self> = store.create(
            words as u32,
            4 * words as u64 + u64::from(functions),
            functions as usize,
        )?;
        let known = store.allocate(Kind::PRIVATE, 0, KNOWN_PLANS)?;
        for (chain, index) in plans.object().slots().iter().zip(0..) {
            let function = module.function(index).ok_or(Fault::OutOfBounds)?;
            let obstacle = plans.lift(&function, chain)?;
            Site::move_down(chain, known.slots())?;
            plans.obstacles()[index as usize].set(obstacle);
        }
        Ok(plans)
    }

    pub fn breakpoints<'h>(self) -> Breakpoints<'h>
    where
        's: 'h,
    {
        Breakpoints::new(self.0.array(4, self.0.record::<u32>().get() as usize))
    }

    /// For each function, what keeps any of its loops from being lifted.
    pub fn obstacles(self) -> &'s [Cell<Obstacle>] {
        let words = self.0.record::<u32>().get() as usize;
        self.0.array(4 + 4 * words, self.0.slots().iter().len())
    }

    /// Whether the first workgroup of `function` may do the work of the others.
    #[cfg(feature = "threads")]
    pub fn may_span_grid(self, function: u32) -> bool {
        self.0.slot(function as usize).require().is_ok_and(|site: Site| !site.reach().is_one())
    }

    /// Runs the nest at the frame's position with the first of its plans that accepts it.
    ///
    /// `refusals` is zero at first, and must be kept while the nest is paused. Only a kernel's own
    /// frame has a `launch`.
    pub fn run(
        self,
        frame: Frame<'s>,
        launch: Option<Launch<'_>>,
        vectors: Vectors,
        refusals: &mut u8,
    ) -> Result<Outcome, Fault> {
        let first = self.0.slot(frame.function() as usize).require().ok();
        let sites = core::iter::successors(first, |site: &Site| site.next().require().ok());
        let mut outcome = Outcome::NoPlan;
        // A function may have thousands of sites, so the search is paid for.
        let candidates = sites.filter(|site| {
            self.0.store().fuel().spend(1);
            site.header() == frame.position()
        });
        for site in candidates.skip((*refusals).into()) {
            let launch = launch.and_then(|it| it.within(site.reach()));
            outcome = match launch.is_some() || site.reach() == Reach::ONE {
                true => nest::run(site.plan()?, frame, launch, InstructionSet::of(vectors))?,
                false => Outcome::Refused,
            };
            if !matches!(outcome, Outcome::Refused) {
                break;
            } else if launch.is_some() && site.reach().is_stage() {
                return Ok(Outcome::Abandoned);
            }
            *refusals += 1;
        }
        Ok(outcome)
    }

    fn lift(self, function: &Function<'s>, mut chain: Slot<'s>) -> Result<Obstacle, Fault> {
        let (store, code) = (self.0.store(), function.code);
        let Some(liveness) = Liveness::of(store, function)? else { return Ok(Obstacle::TOO_LARGE) };
        let (blocks, registers) = (liveness.block_count(), usize::from(function.registers));
        let capacity = MOST_NODES.min(code.len() / 4 + 16).next_multiple_of(2);
        let sizes = [
            registers * size_of::<u64>(),
            capacity * size_of::<Node>(),
            capacity * size_of::<Id>(),
            registers * size_of::<Word>(),
            blocks.next_multiple_of(2) * size_of::<u16>(),
            blocks,
        ];
        let start = |part: usize| sizes[..part].iter().sum::<usize>();
        let scratch = store.allocate(Kind::PRIVATE, start(sizes.len()) as u64, 0)?;
        let (nodes, ids) = (scratch.array(start(1), capacity), scratch.array(start(2), capacity));
        let words = scratch.array(start(3), registers);
        let (values, sources) = (scratch.array(0, registers), scratch.array(start(4), blocks));
        let constants = Constants::new(code, &liveness, values, sources);
        let is_covered = scratch.array::<u8>(start(5), blocks);

        let mut obstacle = Obstacle::IRREGULAR;
        let mut budget = TRACES_PER_BYTE * code.len();
        let mut add = |header: u32, reach: Reach, plan: Plan<'s>| -> Result<(), Fault> {
            let site = Site::new(header, reach, plan)?;
            chain.set(*site);
            chain = site.next();
            self.breakpoints().insert(function.offset + header);
            Ok(())
        };
        let mut graph = Graph::new(nodes, &constants, true);
        let mut tracer = Tracer::new(code, &liveness, &mut graph, words);
        if let Some(nests) = kernel::plan(store, &mut tracer, &constants, ids)? {
            nests.sites().try_for_each(|(header, reach, plan)| add(header, reach, plan))?;
            if nests.suit_one {
                return Ok(obstacle);
            }
        }
        constants.rewind();
        for block in (0..blocks).filter(|&block| is_covered[block].get() == 0) {
            let offset = liveness.block_offset(block);
            let Some(header) = Header::at(code, offset) else { continue };
            constants.reach(code, &liveness, block);
            // A plan that splits loops is faster but may be refused, so a plain one follows it.
            for splits_loops in [true, false] {
                let mut graph = Graph::new(nodes, &constants, splits_loops);
                let Some(headers) =
                    Tracer::new(code, &liveness, &mut graph, words).trace(header, &mut budget)
                else {
                    obstacle = obstacle.max(graph.obstacle);
                    continue;
                };
                if graph.has_assumed() && !graph.has_split() {
                    continue;
                }
                let Some(plan) = Plan::new(store, graph.nodes(), 0, ids)? else {
                    obstacle = Obstacle::TOO_LARGE;
                    continue;
                };
                add(offset, Reach::ONE, *plan)?;
                if !graph.has_split() {
                    headers.iter().for_each(|&inner| is_covered[liveness.block_at(inner)].set(1));
                    break;
                }
            }
        }
        Ok(obstacle)
    }
}
