//! Checks a layer against the buffers of one run.
//!
//! The kernels use raw pointers, and rely on this check alone for their safety.

#![allow(unsafe_code)]

use core::ops::Range;

use bytemuck::{CheckedBitPattern, NoUninit};
use yuree_core::memory::Span;

use super::arrange::is_injective;
use super::header::Kind;
use super::layout::Layer;
use super::limits::{MOST_DIMS, MOST_TERMS};
use super::view::{Usage, View};

/// How a layer may run on its buffers, and still give what the program's own order would.
#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Verdict {
    /// Whether outputs must be done one after another. If not, no two share a byte that is written,
    /// so they may be done on several threads.
    pub is_ordered: bool,
    /// Whether a computed index might reach another view. A run that stores nothing must then show
    /// that none does.
    pub needs_rehearsal: bool,
}

/// A layer whose every view lies inside its buffer, which can be written if the view is.
#[derive(Clone, Copy)]
pub struct Checked<'c> {
    layer: Layer<'c>,
    buffers: &'c [Span<'c>],
    verdict: Verdict,
}

impl<'c> Checked<'c> {
    /// `None` if a view leaves its buffer, or the order of the accesses would matter.
    pub fn new(layer: Layer<'c>, buffers: &'c [Span<'c>]) -> Option<Self> {
        let mut checked = Self::in_bounds(layer, buffers)?;
        checked.verdict = checked.find_hazards()?;
        Some(checked)
    }

    /// For work that promises nothing where its views overlap.
    pub fn in_bounds(layer: Layer<'c>, buffers: &'c [Span<'c>]) -> Option<Self> {
        is_well_formed(layer).then_some(())?;
        for view in layer.views.iter().filter(|view| view.usage != Usage::Index) {
            let buffer = buffers.get(usize::from(view.buffer))?;
            (buffer.is_writable() || !view.usage.writes()).then_some(())?;
            if view.is_strided() {
                let extent = view.extent(layer.header)?;
                (extent.start >= 0 && extent.end as u64 <= buffer.len() as u64).then_some(())?;
            }
        }
        Some(Self { layer, buffers, verdict: Verdict { is_ordered: true, needs_rehearsal: false } })
    }

    /// # Safety
    /// [`Checked::new`] must have given `verdict` for this layer, and for buffers with the same
    /// lengths and rights that overlapped in the same way.
    pub unsafe fn again(layer: Layer<'c>, buffers: &'c [Span<'c>], verdict: Verdict) -> Self {
        Self { layer, buffers, verdict }
    }

    #[inline]
    pub fn layer(&self) -> Layer<'c> {
        self.layer
    }

    #[inline]
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    #[inline]
    pub fn buffer(&self, view: &View) -> Span<'c> {
        self.buffers[usize::from(view.buffer)]
    }

    /// The addresses that `view` may reach.
    pub fn addresses(&self, view: &View) -> Range<usize> {
        if matches!(view.usage, Usage::Index | Usage::Unused) {
            return 0..0;
        }
        let (start, length) = (self.buffer(view).as_ptr().addr(), self.buffer(view).len());
        match view.extent(self.layer.header).filter(|_| view.is_strided()) {
            Some(extent) => start + extent.start as usize..start + extent.end as usize,
            None => start..start + length,
        }
    }

    /// Whether an access at a computed index, through `view`, stays clear of all other views.
    pub fn is_clear(&self, view: &View, addresses: Range<usize>) -> bool {
        let conflicts = |other: &&View| other.usage.writes() != view.usage.writes();
        !self
            .layer
            .views
            .iter()
            .filter(conflicts)
            .any(|it| overlap(&self.addresses(it), &addresses))
    }

    fn find_hazards(&self) -> Option<Verdict> {
        let Layer { header, views, .. } = self.layer;
        let mut verdict = Verdict { is_ordered: false, needs_rehearsal: false };
        for (index, written) in views.iter().enumerate().filter(|(_, view)| view.usage.writes()) {
            let moves = |dim: usize| written.strides[dim] != 0 || header.sizes[dim] == 1;
            let is_disjoint = is_injective(header, written) && header.parallel_dims().all(moves);
            verdict.is_ordered |= written.usage == Usage::Scatter;
            (is_disjoint || written.usage == Usage::Scatter).then_some(())?;
            let addresses = self.addresses(written);
            for other in views[..index].iter().chain(&views[index + 1..]) {
                let reached = self.addresses(other);
                if !overlap(&addresses, &reached) {
                    continue;
                }
                let is_alike = (other.size, other.strides) == (written.size, written.strides);
                match (written.usage, other.usage) {
                    (Usage::Write, Usage::Gather)
                    | (Usage::Scatter, Usage::Read | Usage::ReadFirst)
                        if header.terms() <= MOST_TERMS =>
                    {
                        verdict.needs_rehearsal = true
                    }
                    (Usage::Write, Usage::ReadFirst) if is_alike && reached == addresses => {}
                    // Each element is read before the stores get to it.
                    (Usage::Write, Usage::ReadFirst)
                        if is_alike && reached.start > addresses.start && header.ascends =>
                    {
                        verdict.is_ordered = true
                    }
                    (Usage::Write, Usage::Previous)
                        if is_alike && self.precedes(other, written) => {}
                    _ => return None,
                }
            }
        }
        Some(verdict)
    }

    /// Whether `previous` is `written` one term earlier, and its first elements are no outputs.
    fn precedes(&self, previous: &View, written: &View) -> bool {
        let (mut longer, serial) = (*self.layer.header, self.layer.header.serial_dims());
        serial.len() == 1 && {
            longer.sizes[serial.start] += 1;
            let step = written.strides[serial.start] as isize;
            self.addresses(previous).start.wrapping_add_signed(step)
                == self.addresses(written).start
                && is_injective(&longer, previous)
        }
    }
}

/// What the kernels assume beyond bounds. They check the steps themselves, as they come to them.
fn is_well_formed(layer: Layer<'_>) -> bool {
    let header = layer.header;
    (1..=header.rank).contains(&header.parallel)
        && usize::from(header.rank) <= MOST_DIMS
        && header.sizes.iter().all(|size| (1..1 << 31).contains(size))
        && header.count(header.parallel_dims()) < 1 << 32
        && header.count(header.dims()) < 1 << 56
        && layer.views.iter().all(|view| matches!(view.size, 1 | 2 | 4 | 8))
        && (header.kind != Kind::Contraction
            || cfg!(feature = "general") && header.contraction.suits(layer).is_some())
}

/// Whether two layers could run in either order, but for the buffers that `is_private` names: those
/// are known to pass values from the one to the other, workgroup by workgroup.
pub fn are_independent(
    first: &Checked<'_>,
    second: &Checked<'_>,
    is_private: impl Fn(u8) -> bool,
) -> bool {
    first.layer.views.iter().filter(|view| !is_private(view.buffer)).all(|one| {
        second.layer.views.iter().all(|other| {
            !(one.usage.writes() || other.usage.writes())
                || one.is_scanned && other.is_scanned
                || !overlap(&first.addresses(one), &second.addresses(other))
        })
    })
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}
