//! What a program's layers do and take, for people to read.

use core::ops::Range;

use super::file::Program;
use super::format::{Entry, EntryKind, StateRecord};
use crate::layer::{Convolution, Filter, Form, Header, Kind};

/// One layer of a [`Program`].
#[derive(Clone, Copy)]
pub struct LayerSummary<'p> {
    program: Program<'p>,
    entry: Entry,
    /// What it does, such as `depthwise`.
    pub kind: &'static str,
    /// How many elements it gives.
    pub outputs: u64,
    /// Zero unless it sums products.
    pub multiply_adds: u64,
}

impl<'p> Program<'p> {
    /// Its layers in the order that they run, up to any that is malformed.
    pub fn layers(&self) -> impl Iterator<Item = LayerSummary<'p>> + use<'p> {
        let program = *self;
        (0..program.header().layers.count).map_while(move |index| program.summary(index))
    }

    /// How much of the memory plan, from its start, is kept from run to run.
    pub fn state_bytes(&self) -> usize {
        let state = self.header().state;
        let records =
            (0..state.count).map_while(|index| self.item::<StateRecord>(state, index).ok());
        records.fold(0, |sum, record| sum.saturating_add(record.length as usize))
    }

    #[cfg(packs)]
    #[cold]
    pub(super) fn report(self, index: u32, observer: &mut dyn crate::Observer) {
        let Some(LayerSummary { kind, multiply_adds, .. }) = self.summary(index) else { return };
        let mut work = crate::Work::NONE;
        (work.layers, work.multiply_adds) = (1, multiply_adds);
        observer.finished(&heapless::format!(32; "{index} {kind}").unwrap_or_default(), work);
    }

    fn summary(self, index: u32) -> Option<LayerSummary<'p>> {
        let entry = self.entry(index).ok()?;
        let bytewise = |kind| Some((kind, self.place(&entry, 2).ok()?.length.into(), 0));
        let (kind, outputs, multiply_adds) = match entry.kind {
            EntryKind::Strided => describe(&self.read(entry.record).ok()?),
            EntryKind::Convolution => {
                let layer = self.read(entry.record).ok().filter(Convolution::is_valid)?;
                let kind = match layer.filter {
                    Filter::Full => "convolution",
                    Filter::Dense => "dense",
                    Filter::Depthwise => "depthwise",
                };
                (kind, u64::from(layer.pixels()) * u64::from(layer.filters), layer.multiply_adds())
            }
            EntryKind::Table => bytewise("table")?,
            EntryKind::Sum => bytewise("sum")?,
        };
        Some(LayerSummary { program: self, entry, kind, outputs, multiply_adds })
    }
}

fn describe(header: &Header) -> (&'static str, u64, u64) {
    let kind = match (header.kind, header.contraction.form) {
        (Kind::Fill, _) => "fill",
        (Kind::Copy, _) => "copy",
        (Kind::Map, _) => "map",
        (Kind::Scatter, _) => "scatter",
        (Kind::AcrossOutputs | Kind::OverOutputs | Kind::AlongTerms, _) => "reduction",
        (Kind::Contraction, Form::Matrix) => "convolution",
        (Kind::Contraction, Form::Depthwise) => "depthwise",
        (Kind::Contraction, Form::Dot) => "dense",
    };
    let products = if header.kind == Kind::Contraction { header.count(header.dims()) } else { 0 };
    (kind, header.count(header.parallel_dims()), products)
}

impl<'p> LayerSummary<'p> {
    /// The bytes of weights and tables that it reads from the file.
    pub fn constant_bytes(&self) -> usize {
        self.places(0, self.entry.constants).fold(0, |sum, it| sum.saturating_add(it.len()))
    }

    /// The parts of the memory plan that it reads.
    pub fn reads(&self) -> impl Iterator<Item = Range<usize>> + use<'p> {
        self.places(self.entry.constants.into(), self.entry.reads)
    }

    /// Those that it writes.
    pub fn writes(&self) -> impl Iterator<Item = Range<usize>> + use<'p> {
        self.places(self.entry.operands() - usize::from(self.entry.writes), self.entry.writes)
    }

    /// The part that it works in, which may be empty.
    pub fn scratch(&self) -> Range<usize> {
        self.entry.scratch.range()
    }

    fn places(&self, first: usize, count: u8) -> impl Iterator<Item = Range<usize>> + use<'p> {
        let Self { program, entry, .. } = *self;
        let operands = first..first + usize::from(count);
        operands.map_while(move |operand| Some(program.place(&entry, operand).ok()?.range()))
    }
}
