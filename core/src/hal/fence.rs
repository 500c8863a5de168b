//! Fences, which order work on queues.

use crate::memory::{Handle, Owned, Store};
use crate::{Fault, limits};

const PENDING: i32 = -1;
const SIGNALLED: i32 = 0;
const JOINED: i32 = -2;

crate::handle! {
    /// A `hal.fence`: either a state of its own, or a join of plain fences in its slots.
    pub(crate) struct Fence: FENCE
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FenceState {
    Pending,
    Signalled,
    /// With IREE's status code.
    Failed(u8),
}

impl FenceState {
    /// The state of two fences together.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Failed(_), _) | (_, Self::Signalled) => self,
            _ => other,
        }
    }
}

impl<'s> Fence<'s> {
    pub fn new(store: &'s Store<'s>) -> Result<Owned<'s, Self>, Fault> {
        store.create(PENDING, 0, 0)
    }

    /// Makes a plain fence pending again.
    #[inline]
    pub fn renew(self) -> Owned<'s, Self> {
        self.0.record().set(PENDING);
        self.retain()
    }

    /// A fence that is signalled when all of `fences` are. Null if they are already.
    pub fn join(
        store: &'s Store<'s>,
        fences: impl Iterator<Item = Result<Option<Self>, Fault>> + Clone,
    ) -> Result<Option<Owned<'s, Self>>, Fault> {
        let each_open = |visit: &mut dyn FnMut(Self) -> Result<(), Fault>| {
            fences.clone().try_for_each(|fence| {
                Self::each_part(fence?, &mut |part| match part.own_state() {
                    FenceState::Signalled => Ok(()),
                    _ => visit(part),
                })
            })
        };
        let mut count = 0;
        each_open(&mut |_| {
            count += 1;
            store.limit("fences in a join", count, limits::JOINED_FENCES)
        })?;
        if count == 0 {
            return Ok(None);
        }
        let joined: Owned<Self> = store.create(JOINED, 0, count)?;
        each_open(&mut |part| {
            count -= 1;
            joined.object().slot(count).set(part);
            Ok(())
        })?;
        Ok(Some(joined))
    }

    /// The state of `fence`. A null fence is signalled.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn state(fence: Option<Self>) -> FenceState {
        let mut state = FenceState::Signalled;
        let _ = Self::each_part(fence, &mut |part| {
            state = state.and(part.own_state());
            Ok(())
        });
        state
    }

    /// Gives a pending fence its final state.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn resolve(fence: Option<Self>, state: FenceState) {
        let code = match state {
            FenceState::Pending => PENDING,
            FenceState::Signalled => SIGNALLED,
            FenceState::Failed(status) => status.into(),
        };
        let _ = Self::each_part(fence, &mut |part| {
            part.0.record().update(|old| if old == PENDING { code } else { old });
            Ok(())
        });
    }

    /// Visits a plain fence, or those that a join is made of.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn each_part(
        fence: Option<Self>,
        visit: &mut dyn FnMut(Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let Some(fence) = fence else { return Ok(()) };
        if fence.0.record::<i32>().get() == JOINED {
            fence.each_joined(visit)
        } else {
            visit(fence)
        }
    }

    #[cold]
    fn each_joined(self, visit: &mut dyn FnMut(Self) -> Result<(), Fault>) -> Result<(), Fault> {
        let slots = self.0.slots().iter();
        self.0.store().fuel().spend(slots.len() as u64);
        // A join fills its slots from the last.
        slots.rev().try_for_each(|slot| visit(slot.require()?))
    }

    fn own_state(self) -> FenceState {
        match self.0.record().get() {
            PENDING => FenceState::Pending,
            SIGNALLED => FenceState::Signalled,
            status => FenceState::Failed(status as u8),
        }
    }
}
