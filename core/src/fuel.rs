//! The budget that bounds the work between two pauses.

use core::cell::Cell;

/// Bulk operations cost one unit for this many bytes, which take about as long as an instruction.
const BYTES_PER_UNIT: usize = 64;

/// What a running call may still do before it pauses. One unit is about one instruction.
///
/// Work is paid for after it is done, so a call moves on with any budget, however small. Code that
/// loops must therefore do one short step, call [`Fuel::spend`], and pause if it says so.
#[derive(Debug, Default)]
pub struct Fuel(Cell<u64>);

impl Fuel {
    /// A budget of so many units.
    pub const fn new(units: u64) -> Self {
        Self(Cell::new(units))
    }

    /// Pays for work, and says whether any fuel is left.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn spend(&self, units: u64) -> bool {
        let left = self.0.get().saturating_sub(units);
        self.0.set(left);
        left != 0
    }

    /// Pays for filling, copying or scanning `bytes` bytes, and says whether any fuel is left.
    #[inline]
    pub fn spend_on_bytes(&self, bytes: usize) -> bool {
        self.spend((bytes / BYTES_PER_UNIT) as u64)
    }

    /// The units that are left.
    #[inline]
    pub fn left(&self) -> u64 {
        self.0.get()
    }

    /// Whether the call runs to its end, however long that takes.
    pub fn is_unlimited(&self) -> bool {
        self.left() > u64::MAX / 2
    }

    /// Whether the budget is spent.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.get() == 0
    }

    pub(crate) fn set(&self, units: u64) {
        self.0.set(units);
    }
}
