//! Puts a layer's dimensions in order, and merges those that can be.

use super::header::{Header, Kind};
use super::limits::MOST_DIMS;
use super::view::{Usage, View};

/// Sorts the parallel dimensions by the strides of the output, puts the `serial` ones after them in
/// the program's order, and merges neighbours. Says whether there are few enough outputs.
pub fn arrange(header: &mut Header, views: &mut [View], serial: u16) -> bool {
    let output = views.iter().find(|view| view.usage == Usage::Write);
    let strides = output.filter(|_| header.kind != Kind::Scatter).map_or([1; _], |it| it.strides);
    let sizes = header.sizes;
    let is_kept = |dim: usize| sizes[dim] > 1 || serial >> dim & 1 != 0;
    let is_parallel = |dim: usize| sizes[dim] > 1 && serial >> dim & 1 == 0;
    let dims = header.dims();
    let kept = || dims.clone().filter(|&dim| is_kept(dim)).map(|dim| strides[dim]);
    header.ascends = kept().rev().is_sorted() && kept().all(|stride| stride > 0);
    let (rank, parallel) = (kept().count(), header.dims().filter(|&it| is_parallel(it)).count());
    permute(header, views, |dim| match dim {
        _ if !is_kept(dim) => u32::MAX,
        _ if is_parallel(dim) => (1 << 31) - strides[dim].unsigned_abs(),
        _ => u32::MAX - 1,
    });
    (header.rank, header.parallel) = (rank as u8, parallel as u8);
    views.iter_mut().for_each(|view| view.strides[rank..].fill(0));

    for outer in (0..rank.saturating_sub(1)).rev().filter(|&outer| outer + 1 != parallel) {
        let inner_size = header.sizes[outer + 1];
        let continues = |view: &View| {
            i64::from(view.strides[outer + 1]) * i64::from(inner_size) == view.strides[outer].into()
        };
        let size = header.sizes[outer].checked_mul(inner_size).filter(|&it| it < 1 << 31);
        if let Some(size) = size.filter(|_| views.iter().all(continues)) {
            header.sizes[outer + 1] = size;
            remove(&mut header.sizes, outer, 1);
            views.iter_mut().for_each(|view| remove(&mut view.strides, outer, 0));
            header.rank -= 1;
            header.parallel -= u8::from(outer < parallel);
        }
    }
    header.count(header.parallel_dims()) < 1 << 32 && header.count(header.dims()) < 1 << 56
}

/// The kernels need a parallel dimension for their columns. Says whether there is room for one.
pub fn ensure_columns(header: &mut Header, views: &mut [View]) -> bool {
    let spare = header.dims().end;
    if header.parallel == 0 && spare < MOST_DIMS {
        (header.rank, header.parallel) = (header.rank + 1, 1);
        permute(header, views, |dim| (dim != spare).into());
    }
    header.parallel != 0
}

/// Sorts the dimensions by `key`. Those with equal keys keep their order.
pub fn permute(header: &mut Header, views: &mut [View], key: impl Fn(usize) -> u32) {
    sort(header, views, core::array::from_fn(key));
}

fn sort(header: &mut Header, views: &mut [View], mut keys: [u32; MOST_DIMS]) {
    for next in header.dims() {
        let mut dim = next;
        while dim > 0 && keys[dim - 1] > keys[dim] {
            keys.swap(dim - 1, dim);
            header.sizes.swap(dim - 1, dim);
            views.iter_mut().for_each(|view| view.strides.swap(dim - 1, dim));
            dim -= 1;
        }
    }
}

fn remove<T: Copy>(numbers: &mut [T; MOST_DIMS], dim: usize, last: T) {
    numbers.copy_within(dim + 1.., dim);
    numbers[MOST_DIMS - 1] = last;
}

/// Whether positions that differ in a dimension that moves `view` have different elements: each such
/// dimension must step over all that the shorter-strided ones cover.
pub fn is_injective(header: &Header, view: &View) -> bool {
    let stride = |dim: usize| u64::from(view.strides[dim].unsigned_abs());
    let moving = || header.dims().filter(|&dim| stride(dim) != 0 && header.sizes[dim] > 1);
    moving().all(|dim| {
        let inner = moving().filter(|&other| other != dim && stride(other) <= stride(dim));
        let covered = inner.map(|other| stride(other) * u64::from(header.sizes[other] - 1));
        covered.fold(view.size.into(), u64::saturating_add) <= stride(dim)
    })
}
