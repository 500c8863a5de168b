//! Works out a plan's uniform and affine values from the registers, when its nest starts.
//!
//! Each method gives `None` if something that the plan assumes does not hold this time.

use core::cell::Cell;

use yuree_core::Fault;
use yuree_core::memory::{Kind, Object, Owned, Store};
use yuree_core::vm::Registers;
use yuree_core::vm::isa::{Class, Op};

use super::launch::{GRID_LOOPS, Launch};
use super::node::{Id, Node, Role, element_size, is_quotient};
use super::plan::Plan;
use crate::linalg::{Affine, Grid, array_of};

pub struct Values<'s> {
    nodes: &'s [Cell<Node>],
    uniform: &'s [Cell<u64>],
    /// The strides of a 32-bit value are right only in their low halves.
    affine: &'s [Cell<Affine>],
    _memory: Owned<'s, Object<'s>>,
}

/// The iterations of a nest.
pub struct Extent {
    pub grid: Grid,
    /// The outermost counter, and the value that ends its loop.
    pub end: (Node, u64),
}

impl<'s> Values<'s> {
    pub fn new(store: &'s Store<'s>, plan: Plan<'s>) -> Result<Self, Fault> {
        let summary = plan.summary();
        let uniform = usize::from(summary.first_affine);
        let affine = usize::from(summary.first_varying) - uniform;
        let bytes = uniform * size_of::<u64>() + affine * size_of::<Affine>();
        let memory = store.allocate(Kind::PRIVATE, bytes as u64, 0)?;
        let affine = memory.array(uniform * size_of::<u64>(), affine);
        Ok(Self { nodes: plan.nodes(), uniform: memory.array(0, uniform), affine, _memory: memory })
    }

    #[inline(always)]
    pub fn evaluate(&self, registers: Registers<'_>, launch: Option<Launch<'_>>) -> Option<Extent> {
        for (value, node) in self.uniform.iter().zip(self.nodes) {
            let node = node.get();
            value.set(match node.role {
                Role::INPUT => registers.bits(class(node), node.register),
                Role::COMPUTE => {
                    let bits = array_of(|it| {
                        self.uniform.get(usize::from(node.arguments[it])).map_or(0, Cell::get)
                    });
                    node.op().evaluate(bits).ok()?
                }
                Role::WORKGROUP_COUNT => (*launch?.counts.get(usize::from(node.register))?).into(),
                Role::DISPATCH_CONSTANT => {
                    launch?.constants.get::<u32>(self.bits(node.arguments[0])).ok()?.into()
                }
                _ => node.constant_bits()?,
            });
        }
        let (mut grid, mut end) = (Grid::default(), None);
        let positions = match &launch {
            Some(launch) => &launch.start_grid(&mut grid)?[..],
            None => &[],
        };
        for (value, node) in self.affine.iter().zip(&self.nodes[self.uniform.len()..]) {
            let node = node.get();
            match node.role {
                Role::COUNTER => {
                    let (index, last) = self.counter(node, &mut grid)?;
                    value.set(index);
                    end.get_or_insert((node, last as u64));
                }
                Role::ASSUME => self.check_assumption(node, &grid)?,
                Role::WORKGROUP => value.set(*positions.get(usize::from(node.register))?),
                Role::SCRATCH_INDEX => value.set(self.scratch_index(node, &grid)?),
                _ => value.set(self.compute(node, &mut grid)?),
            }
        }
        Some(Extent { grid, end: end? })
    }

    /// The bits of a uniform value.
    #[inline(always)]
    pub fn bits(&self, id: Id) -> u64 {
        self.uniform[usize::from(id)].get()
    }

    /// A uniform or affine value.
    #[inline(always)]
    pub fn index(&self, id: Id) -> Affine {
        match usize::from(id).checked_sub(self.uniform.len()) {
            Some(position) => self.affine[position].get(),
            None => Affine::constant(self.bits(id) as i64),
        }
    }

    #[inline(always)]
    pub fn node(&self, id: Id) -> Node {
        self.nodes[usize::from(id)].get()
    }

    #[inline(always)]
    fn signed(&self, id: Id) -> i64 {
        if self.node(id).is_wide() { self.bits(id) as i64 } else { (self.bits(id) as i32).into() }
    }

    /// Adds the counter's loop to `grid`, and gives the counter and the value that ends the loop.
    #[inline(always)]
    fn counter(&self, node: Node, grid: &mut Grid) -> Option<(Affine, i64)> {
        let [start, bound, step] = array_of(|it| self.signed(node.arguments[it]));
        (step > 0 && start < bound && (start >= 0 || !is_unsigned(node.op()))).then_some(())?;
        let distance = bound.checked_sub(start)? as u64;
        let trips = if step == 1 { distance } else { distance.div_ceil(step as u64) };
        let end = start.checked_add(step.checked_mul(trips as i64)?)?;
        (node.is_wide() || i32::try_from(end).is_ok()).then_some(())?;
        let mut index = Affine::constant(start);
        if trips > 1 {
            index.strides[grid.push(trips, node.loops)?] = step;
        }
        Some((index, end))
    }

    /// The index must stay inside one part, since nothing else would keep it out of the next.
    fn scratch_index(&self, node: Node, grid: &Grid) -> Option<Affine> {
        let (index, part) = (self.index(node.arguments[0]), self.bits(node.arguments[1]));
        let size = element_size(node.op())? as u64;
        let (elements, (least, greatest)) = (part >> size.trailing_zeros(), grid.range(&index)?);
        (elements * size == part && least >= 0 && (greatest as u64) < elements)
            .then(|| index.plus(grid.position(GRID_LOOPS).times(elements as i64)))
    }

    fn check_assumption(&self, node: Node, grid: &Grid) -> Option<()> {
        let (least, _) = grid.range(&self.exact(node.arguments[0], grid)?)?;
        let bound = self.signed(node.arguments[1]);
        (least >= bound && (bound >= 0 || !is_unsigned(node.op()))).then_some(())
    }

    #[inline(always)]
    fn compute(&self, node: Node, grid: &mut Grid) -> Option<Affine> {
        use Op::*;
        let [a, b, c] = node.arguments;
        let product = || {
            let (index, factor) = if usize::from(b) < self.uniform.len() { (a, b) } else { (b, a) };
            self.index(index).times(self.bits(factor) as i64)
        };
        Some(match node.op() {
            AddI32 | AddI64 => self.index(a).plus(self.index(b)),
            SubI32 | SubI64 => self.index(a).plus(self.index(b).times(-1)),
            MulI32 | MulI64 => product(),
            FmaI32 | FmaI64 => product().plus(self.index(c)),
            ShlI32 => self.index(a).times(1 << (self.bits(b) % 32)),
            ShlI64 => self.index(a).times(1 << (self.bits(b) % 64)),
            TruncI64I32 => self.index(a),
            ExtI32I64S => self.exact(a, grid)?,
            ExtI32I64U => {
                self.exact(a, grid).filter(|it| grid.range(it).is_some_and(|it| it.0 >= 0))?
            }
            op => {
                let (quotient, remainder) = self.divide(a, self.signed(b), grid)?;
                if is_quotient(op) { quotient } else { remainder }
            }
        })
    }

    /// Splits loops until the quotient and the remainder are linear.
    #[inline(never)]
    fn divide(&self, dividend: Id, divisor: i64, grid: &mut Grid) -> Option<(Affine, Affine)> {
        (divisor > 0).then_some(())?;
        while let Some((inner, outer, size)) = grid.split(&self.exact(dividend, grid)?, divisor) {
            for value in self.affine {
                let mut index = value.get();
                index.strides[outer] = index.strides[inner].wrapping_mul(size);
                value.set(index);
            }
        }
        grid.divide(&self.exact(dividend, grid)?, divisor)
    }

    /// The value as a signed number, if a 32-bit one never wraps.
    fn exact(&self, id: Id, grid: &Grid) -> Option<Affine> {
        if self.node(id).is_wide() {
            return Some(self.index(id));
        }
        let index = self.index(id).map(|term| (term as i32).into());
        let (least, greatest) = grid.range(&index)?;
        (i32::try_from(least).is_ok() && i32::try_from(greatest).is_ok()).then_some(index)
    }
}

pub fn class(node: Node) -> Class {
    if node.is_wide() { Class::Wide } else { Class::Word }
}

fn is_unsigned(compare: Op) -> bool {
    matches!(compare, Op::CmpLtI32U | Op::CmpLtI64U)
}
