//! Picks a contraction's columns and form, and checks that its views suit them.

use super::arrange::permute;
use super::contraction::{Contraction, Form, NO_VIEW, Numbers};
use super::header::{Header, Kind};
use super::layout::Layer;
use super::limits::{MOST_DIMS, MOST_TERMS};
use super::view::{Usage, View};

impl Contraction {
    /// Makes `header` this contraction, with the columns that suit the factors and `output` best.
    /// Does nothing, and says so, unless some columns leave a factor with rows to share it.
    pub fn orient(self, header: &mut Header, views: &mut [View], output: u8) -> bool {
        let is_small = |view: &View| !view.is_strided() || has_short_offsets(header, view);
        let swapped = Self { left: self.right, right: self.left, ..self };
        let choices = header.parallel_dims().rev().flat_map(|dim| [(dim, self), (dim, swapped)]);
        let priced = choices.filter_map(|(column, factors)| {
            let (cost, form) = factors.cost(header, views, column, &views[usize::from(output)])?;
            Some((cost, column, Self { form, ..factors }))
        });
        let best = priced.min_by_key(|it| it.0).filter(|_| views.iter().all(is_small));
        best.map(|(_, column, best)| best.with_columns(header, views, column)).is_some()
    }

    /// As [`Contraction::orient`], along the dense dimension of the target, which is the innermost.
    #[cfg(feature = "microkernels")]
    pub fn orient_for_target(mut self, header: &mut Header, views: &mut [View]) {
        let column = header.parallel_dims().end - 1;
        if views[usize::from(self.left.view)].strides[column] != 0 {
            (self.left, self.right) = (self.right, self.left);
        }
        if views[usize::from(self.left.view)].strides[column] != 0 {
            self.form = Form::Depthwise;
        }
        self.with_columns(header, views, column);
    }

    fn with_columns(mut self, header: &mut Header, views: &mut [View], column: usize) {
        let right = views[usize::from(self.right.view)];
        let rank = |dim: usize| match dim {
            _ if !header.parallel_dims().contains(&dim) => 3,
            _ if dim == column => 2,
            _ => u8::from(right.strides[dim] == 0),
        };
        let ranks: [u8; MOST_DIMS] = core::array::from_fn(rank);
        self.first_row_dim = ranks.iter().filter(|&&rank| rank == 0).count() as u8;
        permute(header, views, |dim| ranks[dim].into());
        (header.kind, header.contraction) = (Kind::Contraction, self);
    }

    /// `None` unless the views are as this contraction says.
    pub(super) fn suits(&self, layer: Layer<'_>) -> Option<()> {
        let (header, finish) = (layer.header, &self.finish);
        let (column, serial) = (header.parallel_dims().end - 1, header.serial_dims());
        let view = |index: u8, size: u8, is_written: bool| {
            layer.views.get(usize::from(index)).filter(|view| {
                let is_usable =
                    if is_written { view.usage == Usage::Write } else { view.usage.reads() };
                view.size == size && is_usable && has_short_offsets(header, view)
            })
        };
        let size = if self.numbers == Numbers::Floats { 4 } else { 1 };
        let (left, right) =
            (view(self.left.view, size, false)?, view(self.right.view, size, false)?);
        let has_form = match self.form {
            Form::Matrix => left.strides[column] == 0,
            Form::Depthwise => true,
            Form::Dot => {
                left.strides[column] == 0
                    && serial.len() == 1
                    && [left, right].iter().all(|view| view.is_dense(serial.start))
                    && header.terms() * u64::from(size) >= Self::LEAST_DOT_BYTES
                    && header.terms() <= MOST_TERMS
            }
        };
        let row_strides = right.strides.get(self.first_row_dim.into()..column)?;
        (has_form && !serial.is_empty() && row_strides.iter().all(|&it| it == 0)).then_some(())?;
        let is_dense = |view: &View| view.is_dense(column) || header.sizes[column] == 1;
        for &addend in finish.addends.iter().filter(|&&it| it != NO_VIEW) {
            view(addend, 4, false).filter(|it| is_dense(it) || it.strides[column] == 0)?;
        }
        if finish.target != NO_VIEW {
            let bytes = view(finish.target, 1, true).filter(|_| finish.rescales);
            bytes.or(view(finish.target, 4, true)).filter(|it| is_dense(it))?;
        }
        (!finish.rescales || self.numbers == Numbers::Bytes).then_some(())
    }

    /// About how long each output takes with `column` for the columns, in sixteenths of the time of
    /// a term. The figures are for any target, so that all run the same layer.
    fn cost(
        &self,
        header: &Header,
        views: &[View],
        column: usize,
        output: &View,
    ) -> Option<(u64, Form)> {
        let [left, right] = [self.left, self.right].map(|it| &views[usize::from(it.view)]);
        let shared = header.parallel_dims().filter(|&dim| dim != column && right.strides[dim] == 0);
        let rows: u64 = shared.map(|dim| u64::from(header.sizes[dim])).product();
        let (columns, terms) = (u64::from(header.sizes[column]), header.terms().min(1 << 20));
        let serial = header.serial_dims();
        let is_dense_along_terms = |view: &View| view.is_dense(serial.end - 1);

        let (form, each_term) = if left.strides[column] != 0 {
            let each_term = if left.is_dense(column) { 32 } else { 96 };
            (rows > 1 || left.is_dense(column) && right.is_dense(column)).then_some(())?;
            (Form::Depthwise, each_term)
        } else if rows <= Self::FEW_ROWS
            && serial.len() == 1
            && terms * u64::from(left.size) >= Self::LEAST_DOT_BYTES
            && terms <= MOST_TERMS
            && is_dense_along_terms(left)
            && is_dense_along_terms(right)
        {
            (columns > 1).then_some(())?;
            return Some((terms * 32 * columns.next_multiple_of(8) / columns, Form::Dot));
        } else {
            (Form::Matrix, 16)
        };
        let packing = match right.strides[column] {
            0 => 16,
            _ if right.is_dense(column) => 32,
            _ if is_dense_along_terms(right) => 96,
            _ => 256,
        };
        let waste = |cost: u64, count: u64, tile: u64| cost * count.next_multiple_of(tile) / count;
        let each_term = waste(each_term, rows, 2) + packing / rows.min(96);
        let store = if output.is_dense(column) { 0 } else { 640 };
        Some((waste(terms * each_term, columns, 8) + store, form))
    }
}

/// The kernels keep offsets from a view's first element in 32 bits.
fn has_short_offsets(header: &Header, view: &View) -> bool {
    view.extent(header).is_some_and(|it| it.end.abs_diff(it.start) < 1 << 31)
}
