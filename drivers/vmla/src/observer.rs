//! What the driver tells a profiler.

use bytemuck::{Pod, Zeroable};

/// Hears of each dispatch. The driver has no clock, so timing is the observer's to do.
pub trait Observer: Send {
    /// A dispatch is about to start.
    fn started(&mut self) {}

    /// A dispatch of `kernel` has ended.
    fn finished(&mut self, kernel: &str, work: Work);
}

/// How one dispatch was run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Work {
    /// The layers that ran.
    pub layers: u64,
    /// The loop nests that they were made from, each counted once for all of a layer's workgroups.
    pub lifted_nests: u64,
    /// Loop iterations that the reference engine ran.
    pub interpreted_branches: u64,
    /// Calls of `vmvx.*` microkernels.
    pub microkernel_calls: u64,
    /// The multiply-adds of the contractions that were layers or microkernels.
    pub multiply_adds: u64,
    pub(crate) obstacle: Obstacle,
    /// What keeps a layer from filling its vectors.
    pub(crate) hindrance: Obstacle,
    padding: [u8; 6],
}

impl Work {
    #[cfg(feature = "lifted")]
    pub(crate) const NONE: Self = Self {
        layers: 0,
        lifted_nests: 0,
        interpreted_branches: 0,
        microkernel_calls: 0,
        multiply_adds: 0,
        obstacle: Obstacle::NONE,
        hindrance: Obstacle::NONE,
        padding: [0; _],
    };

    /// Why the dispatch ran more slowly than a usual layer does, if it did.
    pub fn reason(&self) -> Option<&'static str> {
        let is_whole = self.interpreted_branches == 0;
        if is_whole { self.hindrance } else { self.obstacle }.reason()
    }

    #[cfg(feature = "lifted")]
    pub(crate) fn count(&mut self, layer: crate::layer::Layer<'_>) {
        use crate::layer::{Kind, Operation};
        self.layers += 1;
        self.multiply_adds = self.multiply_adds.saturating_add(layer.multiply_adds());
        // Starting a layer this small takes longer than any of its steps.
        let is_small = layer.header.count(layer.header.dims()) < 256;
        for step in layer.steps.iter().filter(|step| !is_small && step.moving_dims() != 0) {
            self.hindrance = self.hindrance.max(match step.operation() {
                Operation::Gather { .. } | Operation::Scatter { .. } => Obstacle::COMPUTED_INDICES,
                Operation::Scan { .. } if layer.header.kind == Kind::AlongTerms => {
                    Obstacle::SERIAL_SCAN
                }
                Operation::Compute { op, .. } if crate::kernels::is_slow(op) => {
                    Obstacle::SLOW_INSTRUCTION
                }
                _ => Obstacle::NONE,
            });
        }
    }
}

impl core::ops::AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.layers += other.layers;
        self.lifted_nests += other.lifted_nests;
        self.interpreted_branches += other.interpreted_branches;
        self.microkernel_calls += other.microkernel_calls;
        self.multiply_adds = self.multiply_adds.saturating_add(other.multiply_adds);
        self.obstacle = self.obstacle.max(other.obstacle);
        self.hindrance = self.hindrance.max(other.hindrance);
    }
}

/// What kept a kernel from being lifted, or a layer from being fast. Of two, the greater says more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Obstacle(u8);

impl Obstacle {
    pub(crate) fn reason(self) -> Option<&'static str> {
        Self::REASONS.get(usize::from(self.0).checked_sub(1)?).copied()
    }
}

macro_rules! obstacles {
    ($($code:literal $name:ident $reason:literal)*) => {
        impl Obstacle {
            #[cfg(feature = "lifted")]
            pub const NONE: Self = Self(0);
            $(#[cfg(feature = "lifted")] pub const $name: Self = Self($code);)*
            const REASONS: &[&str] = &[$($reason),*];
        }
    };
}

obstacles! {
    1 RAGGED "its workgroups differ in more than their offsets"
    2 IRREGULAR "a loop is not a counted one that stores"
    3 SEVERAL_NESTS "an outer loop holds more than one nest"
    4 DEPENDENT_BOUND "a loop's bounds depend on an outer loop or on data"
    5 BRANCH_OR_CALL "it branches on data, or calls or allocates"
    6 CARRIED_VALUE "a loop carries a value in a register"
    7 COMPUTED_STORE "a loop stores at an index that it computes, and elsewhere too"
    8 COLLIDING_STORES "different iterations store to the same element in no regular way"
    9 RECURRENCE "each term depends on the last, and there are too few outputs to fill a vector"
    10 OVERLAP "its accesses overlap or leave their buffers"
    11 FAILS "an access or a division may fail"
    12 TOO_LARGE "it is past the lifter's limits"
    13 COMPUTED_INDICES "it loads or stores at computed indices, one element at a time"
    14 SERIAL_SCAN "each element of the scan waits for the one before"
    15 SLOW_INSTRUCTION "an integer division, an angle or an f64 function runs one lane at a time"
}

/// Fails with `obstacle` unless the condition holds.
#[cfg(feature = "lifted")]
pub(crate) fn require(holds: bool, obstacle: Obstacle) -> Result<(), Obstacle> {
    if holds { Ok(()) } else { Err(obstacle) }
}
