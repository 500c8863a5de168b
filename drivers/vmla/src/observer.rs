//! What the driver tells a profiler.

/// Hears of each dispatch. The driver has no clock, so timing is the observer's to do.
pub trait Observer: Send {
    /// A dispatch is about to run its first workgroup.
    fn started(&mut self) {}

    /// A dispatch of `kernel` has run its last workgroup.
    fn finished(&mut self, kernel: &str, work: Work);
}

/// How the workgroups of one dispatch were run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Work {
    /// Loop nests that the lifted engine ran.
    pub lifted_nests: u64,
    /// Loop nests that had a plan but failed a check when they started, and were interpreted.
    pub refused_nests: u64,
    /// Loop iterations that the reference engine ran.
    pub interpreted_branches: u64,
    /// Calls of `vmvx.*` microkernels.
    pub microkernel_calls: u64,
    /// The multiply-adds of the contractions that were lifted or were microkernels.
    pub multiply_adds: u64,
    pub(crate) obstacle: Obstacle,
    padding: [u8; 7],
}

impl Work {
    /// Why the lifted engine left loops to the reference engine, if it did.
    pub fn reason(&self) -> Option<&'static str> {
        if self.refused_nests > 0 && self.interpreted_branches > 0 {
            return Some("its accesses overlap, collide or leave their buffers");
        }
        let index = usize::from(self.obstacle.0).checked_sub(1)?;
        Obstacle::REASONS.get(index).copied().filter(|_| self.interpreted_branches > 0)
    }
}

impl core::ops::AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.lifted_nests += other.lifted_nests;
        self.refused_nests += other.refused_nests;
        self.interpreted_branches += other.interpreted_branches;
        self.microkernel_calls += other.microkernel_calls;
        self.multiply_adds = self.multiply_adds.saturating_add(other.multiply_adds);
        self.obstacle = self.obstacle.max(other.obstacle);
    }
}

/// What kept a loop from getting a plan. Of two, the greater says more.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable,
)]
#[repr(transparent)]
pub struct Obstacle(u8);

macro_rules! obstacles {
    ($($code:literal $name:ident $reason:literal)*) => {
        impl Obstacle {
            $(#[cfg(feature = "lifted")] pub const $name: Self = Self($code);)*
            const REASONS: &[&str] = &[$($reason),*];
        }
    };
}

obstacles! {
    1 IRREGULAR "a loop is not a counted one that stores"
    2 SEVERAL_NESTS "an outer loop holds more than one nest"
    3 DEPENDENT_BOUND "a loop's bounds depend on an outer loop"
    4 BRANCH_OR_CALL "a loop's body branches, calls or allocates"
    5 CARRIED_VALUE "a loop carries a value in a register"
    6 COMPUTED_STORE "a loop stores at an index that it computes"
    7 TOO_LARGE "a nest is past the lifter's limits"
}
