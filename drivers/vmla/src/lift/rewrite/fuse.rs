//! Fuses a layer with one that reads its outputs element by element, so that they pass in registers.
//!
//! This takes the fill before a reduction, and the map after it.

use super::import::{Import, import};
use crate::layer::{
    Header, Id, Kind, Layer, MOST_DIMS, MOST_TERMS, Narrow, Operation, Usage, View, arrange,
};
use crate::lift::graph::Graph;
use crate::lift::lifter::Lifter;
use crate::lift::list::List;
use crate::lift::source::Sources;
use crate::observer::{Obstacle, require};

/// How far back a producer is looked for.
const MOST_DISTANCE: usize = 4;
const NO: Obstacle = Obstacle::IRREGULAR;

/// Fuses what it can among the layers from `first` on.
#[inline(never)]
pub fn fuse(lifter: &mut Lifter<'_>, first: usize) -> Result<(), Obstacle> {
    let Lifter { list, graph, sources, is_reordered, .. } = lifter;
    let mut consumer = first + 1;
    while consumer < list.len() {
        let mut producers = (first..consumer).rev().take(MOST_DISTANCE);
        let fused = producers.find_map(|producer| {
            let fusion = Fusion::of(list, sources, producer, consumer).ok()?;
            let (header, serial) = (fusion.header, fusion.serial());
            fusion.build(graph).ok()?;
            let layer = graph.emit(header, sources, list).ok()?;
            Some((producer, arrange(layer.header, layer.views, serial)))
        });
        let Some((producer, is_arranged)) = fused else {
            consumer += 1;
            continue;
        };
        require(is_arranged, Obstacle::TOO_LARGE)?;
        *is_reordered |= producer + 1 != consumer;
        list.remove(consumer);
        list.remove(producer);
        list.move_last(consumer - 1);
        list.get_mut(consumer - 1)?.header.ascends = false;
        consumer = (consumer - 1).max(first + 1);
    }
    Ok(())
}

/// Where a dimension of the fused layer is in one of the two: which dimension, and how many of its
/// positions one step covers. Zero leaves it still.
type Origins = [(u8, u32); MOST_DIMS];

struct Fusion<'f> {
    producer: Layer<'f>,
    consumer: Layer<'f>,
    header: Header,
    origins: [Origins; 2],
    /// A bit for each view of the producer whose store can go.
    dropped: u32,
    /// Whether the producer stores only to scratch.
    is_private: bool,
    /// A bit for each of the consumer's buffers that is scratch.
    scratch: u32,
}

impl<'f> Fusion<'f> {
    fn of(
        list: &'f List<'_>,
        sources: &Sources,
        first: usize,
        second: usize,
    ) -> Result<Self, Obstacle> {
        let (producer, consumer) = (list.get(first)?, list.get(second)?);
        let stores = || producer.views.iter().filter(|view| view.usage == Usage::Write);
        let is_stored = |view: &&View| touches(view) && stores().any(|it| it.buffer == view.buffer);
        let loaded =
            consumer.views.iter().filter(is_stored).find(|view| view.usage.reads()).ok_or(NO)?;
        let stored = stores()
            .find(|view| (view.buffer, view.base) == (loaded.buffer, loaded.base))
            .ok_or(NO)?;
        let is_plain = |layer: Layer<'_>| {
            layer.header.kind == Kind::Map
                && layer.header.terms() <= MOST_TERMS
                && !layer.views.iter().any(|it| it.is_scanned)
        };
        let [folds_first, folds_second] =
            [producer, consumer].map(|it| !it.header.serial_dims().is_empty());
        require(is_plain(producer) && is_plain(consumer) && !(folds_first && folds_second), NO)?;

        let is_scratch = |view: &View| sources.scratch(view.buffer).is_some();
        let (header, origins) =
            align([(producer.header, stored), (consumer.header, loaded)]).ok_or(NO)?;
        let mut fusion = Self {
            producer,
            consumer,
            header,
            origins,
            dropped: 0,
            is_private: stores().all(is_scratch),
            scratch: consumer
                .views
                .iter()
                .filter(|it| is_scratch(it))
                .fold(0, |all, it| all | 1 << it.buffer),
        };
        // A hazard must not go unchecked because its store has gone.
        for view in
            producer.views.iter().filter(is_stored).filter(|view| view.usage != Usage::Write)
        {
            require(
                view.usage == Usage::ReadFirst && stores().any(|it| it.is_same_place(view)),
                NO,
            )?;
        }
        for view in consumer.views.iter().filter(is_stored) {
            let store = fusion.store_of(view).ok_or(NO)?;
            require(!folds_second || view.usage != Usage::Read, NO)?;
            fusion.dropped |= u32::from(view.usage == Usage::Write) << store;
        }
        let users = |layers: core::ops::Range<usize>, store: &View| {
            let mut views =
                list.iter().take(layers.end).skip(layers.start).flat_map(|layer| layer.views);
            views.any(|view| touches(view) && view.buffer == store.buffer)
        };
        for (store, index) in
            producer.views.iter().zip(0..).filter(|(view, _)| view.usage == Usage::Write)
        {
            fusion.dropped |=
                u32::from(is_scratch(store) && !users(second + 1..usize::MAX, store)) << index;
            require(
                !users(first + 1..second, store)
                    && (!folds_second || fusion.dropped >> index & 1 != 0),
                NO,
            )?;
        }
        let reads_scratch = producer
            .views
            .iter()
            .any(|view| touches(view) && !view.usage.writes() && is_scratch(view));
        require(first + 1 == second || !folds_first && !reads_scratch, NO)?;
        Ok(fusion)
    }

    fn serial(&self) -> u16 {
        self.header.serial_dims().fold(0, |dims, dim| dims | 1 << dim)
    }

    /// A view of the producer, or of the consumer, in the fused layer's dimensions.
    fn moved(&self, layer: usize, view: &View) -> Result<View, Obstacle> {
        let mut moved = *view;
        for (stride, &(dim, positions)) in moved.strides.iter_mut().zip(&self.origins[layer]) {
            *stride = view.strides[usize::from(dim)].checked_mul(positions as i32).ok_or(NO)?;
        }
        Ok(moved)
    }

    /// The producer's view that stores just the elements of the consumer's `view`.
    fn store_of(&self, view: &View) -> Option<usize> {
        let place = self.moved(1, view).ok()?;
        let is_there = |it: &View| {
            it.usage == Usage::Write && self.moved(0, it).is_ok_and(|it| it.is_same_place(&place))
        };
        self.producer.views.iter().position(is_there)
    }

    fn build(&self, graph: &mut Graph<'_>) -> Result<(), Obstacle> {
        let mut values = [0 as Id; crate::layer::MOST_VIEWS];
        graph.truncate(0, 0);
        import(graph, self.producer, &|view| self.moved(0, view), &mut |_, _, step| {
            let Operation::Store { value, view } = step.operation() else {
                return Ok(Import::Keep);
            };
            values[usize::from(view)] = value;
            Ok(if self.dropped >> view & 1 != 0 { Import::Drop } else { Import::Keep })
        })?;
        // Through another binding, the consumer might have read what the producer stored.
        let later = |view: &View| match view.usage {
            Usage::ReadFirst if !self.is_private && self.scratch >> view.buffer & 1 == 0 => {
                self.moved(1, &view.with_usage(Usage::Read))
            }
            _ => self.moved(1, view),
        };
        import(graph, self.consumer, &later, &mut |graph, _, step| {
            let Operation::Load { view, is_signed } = step.operation() else {
                return Ok(Import::Keep);
            };
            let view = self.consumer.view(view);
            match self.store_of(view) {
                Some(store) => graph
                    .narrowed(values[store], Narrow { size: view.size, is_signed })
                    .map(Import::Use),
                None => Ok(Import::Keep),
            }
        })
    }
}

/// Whether the layer's result depends on the view's memory, or changes it.
fn touches(view: &View) -> bool {
    !matches!(view.usage, Usage::Index | Usage::Unused)
}

/// Dimensions in which the two views are the same, if each layer's outputs are one for one those
/// of the other. They are found from the shortest stride up, and either layer's may be split.
fn align(sides: [(&Header, &View); 2]) -> Option<(Header, [Origins; 2])> {
    let (mut sizes, mut origins) =
        (heapless::Vec::<u32, MOST_DIMS>::new(), [[(0, 0); MOST_DIMS]; 2]);
    let mut left = sides.map(|(header, _)| header.sizes);
    loop {
        let next = [0, 1].map(|side| {
            let (header, view) = sides[side];
            let dim = header
                .parallel_dims()
                .filter(|&dim| left[side][dim] > 1)
                .min_by_key(|&dim| view.strides[dim].unsigned_abs())?;
            let positions = header.sizes[dim] / left[side][dim];
            Some((dim, positions, i64::from(view.strides[dim]) * i64::from(positions)))
        });
        let [first, second] = match next {
            [None, None] => break,
            [first, second] => [first?, second?],
        };
        let size = left[0][first.0].min(left[1][second.0]);
        sizes.push(size).ok().filter(|()| first.2 == second.2)?;
        for (side, (dim, positions, _)) in [first, second].into_iter().enumerate() {
            left[side][dim].is_multiple_of(size).then_some(())?;
            left[side][dim] /= size;
            origins[side][sizes.len() - 1] = (dim as u8, positions);
        }
    }
    let parallel = sizes.len() as u8;
    for (side, (header, _)) in sides.into_iter().enumerate() {
        for dim in header.serial_dims() {
            sizes.push(header.sizes[dim]).ok()?;
            origins[side][sizes.len() - 1] = (dim as u8, 1);
        }
    }
    let mut header = Header::new(&sizes);
    header.parallel = parallel;
    Some((header, origins))
}
