//! Fences, which order work on queues.

use crate::memory::{Handle, Owned, Store};
use crate::{Fault, limits};

const PENDING: i32 = -1;
const SIGNALLED: i32 = 0;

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

    /// A fence that is signalled when all of `fences` are. Null if they are already.
    pub fn join(
        store: &'s Store<'s>,
        fences: impl Iterator<Item = Self> + Clone,
    ) -> Result<Option<Owned<'s, Self>>, Fault> {
        let parts = fences.flat_map(Self::parts);
        let open = parts.filter(|part| part.own_state() != FenceState::Signalled);
        let count = open.clone().take(limits::JOINED_FENCES + 1).count();
        store.limit("fences in a join", count, limits::JOINED_FENCES)?;
        if count == 0 {
            return Ok(None);
        }
        let joined: Owned<Self> = store.create(SIGNALLED, 0, count)?;
        joined.object().slots().iter().zip(open).for_each(|(slot, part)| slot.set(part));
        Ok(Some(joined))
    }

    /// The state of `fence`. A null fence is signalled.
    pub fn state(fence: Option<Self>) -> FenceState {
        let states = fence.into_iter().flat_map(Self::parts).map(Self::own_state);
        states.fold(FenceState::Signalled, FenceState::and)
    }

    /// Gives a pending fence its final state.
    pub fn resolve(fence: Option<Self>, state: FenceState) {
        let code = match state {
            FenceState::Pending => PENDING,
            FenceState::Signalled => SIGNALLED,
            FenceState::Failed(status) => status.into(),
        };
        for part in fence.into_iter().flat_map(Self::parts) {
            part.0.record().update(|old| if old == PENDING { code } else { old });
        }
    }

    /// The fence and what it joins. A join's own state is signalled, so it adds nothing.
    fn parts(self) -> impl Iterator<Item = Self> + Clone {
        let slots = self.0.slots();
        self.0.store().fuel().spend(slots.iter().len() as u64);
        slots.iter().filter_map(|slot| slot.get().map(Self)).chain([self])
    }

    fn own_state(self) -> FenceState {
        match self.0.record().get() {
            PENDING => FenceState::Pending,
            SIGNALLED => FenceState::Signalled,
            status => FenceState::Failed(status as u8),
        }
    }
}
