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
}
