//! Runs a program's layers on a host's vector kernels, with weights packed in lent memory.
//!
//! Each layer is prepared when it first runs, since its first input shows which encoding suits it.

#![allow(unsafe_code)]

mod unpack;

use core::cell::Cell;
use core::task::Poll;

use bytemuck::checked::try_cast_slice_mut;
use bytemuck::{CheckedBitPattern, NoUninit};
use yuree_core::memory::Span;

use unpack::Staging;

use super::error::ModelError;
use super::file::Program;
use super::format::EntryKind;
use super::layers::{Spans, Stored, in_any_order, run_checked};
use crate::kernels::{self, Machine, Packed, Progress};
use crate::layer::{Checked, Convolution, Layer, Verdict};

/// In words, as all sizes and positions here are.
const LINE: usize = 8;
const NOTE: usize = size_of::<Note>() / 8;
/// The steps of a recurrent layer share their weights if they are at most this many layers apart.
const FURTHEST_TWIN: u32 = 256;

/// A note for each layer, the stage for convolutions' inputs, and then what has been prepared.
#[derive(Default)]
pub struct Packing<'p> {
    notes: &'p mut [u64],
    stage: &'p mut [u64],
    shelf: Shelf<'p>,
}

#[derive(Default)]
struct Shelf<'s> {
    words: &'s mut [u64],
    used: usize,
}

/// Where some words are on the shelf, and how many.
type Part = [u32; 2];

#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
struct Note {
    layer: Part,
    /// A convolution's weights and scales, in the order that its layer reads them.
    unpacked: Part,
    plan: Part,
    weights: Part,
    cost: u32,
    verdict: Verdict,
    status: Status,
    is_staged: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
enum Status {
    New,
    Prepared,
    /// It runs as it does with no lent memory.
    Declined,
}

impl Program<'_> {
    /// How much memory to lend with [`Model::with_packing`](super::Model::with_packing). A model
    /// seldom touches half of it.
    pub fn packing_bytes(&self) -> usize {
        // A plan has a table of rows, and one of columns, which the weights outweigh.
        let plans = self.layers().map(|layer| 8192 + 2 * layer.outputs.min(1 << 18));
        let all = plans.sum::<u64>() + 6 * self.bytes.len() as u64 + 8 * self.stage_words() as u64;
        all.min(u32::MAX.into()) as usize
    }

    fn stage_words(self) -> usize {
        let entries = (0..self.header().layers.count).map_while(|index| self.entry(index).ok());
        let stages =
            entries.filter(|entry| entry.kind == EntryKind::Convolution).filter_map(|entry| {
                let convolution = self.read(entry.record).ok().filter(Convolution::is_valid)?;
                // Padding that far outweighs the input is not worth the memory.
                Some(Staging::of(&convolution)?.bytes()).filter(|&it| it <= 16 * self.arena_bytes())
            });
        stages.max().unwrap_or(0).div_ceil(8).next_multiple_of(LINE)
    }
}

impl<'p> Packing<'p> {
    pub fn new(program: Program<'_>, memory: &'p mut [u8]) -> Self {
        let aligned = memory.as_ptr().addr().wrapping_neg() % (8 * LINE);
        let (_, mut words, _) =
            bytemuck::pod_align_to_mut(memory.get_mut(aligned..).unwrap_or_default());
        let note_words = (program.header().layers.count as usize * NOTE).next_multiple_of(LINE);
        let notes = words.split_off_mut(..note_words).unwrap_or_default();
        let stage = words.split_off_mut(..program.stage_words()).unwrap_or_default();
        let mut packing = Self { notes, stage, shelf: Shelf { words, used: 0 } };
        packing.clear();
        packing
    }

    pub fn clear(&mut self) {
        self.notes.fill(0);
        self.shelf.used = 0;
    }

    /// As [`Stored::run`], for the layer at `index`.
    ///
    /// # Safety
    /// The same, and the memory and the instructions must be the same since the last clearing.
    pub unsafe fn run(
        &mut self,
        stored: &Stored<'_>,
        index: u32,
        machine: &Machine<'_>,
        done: &mut u64,
    ) -> Result<Poll<()>, ModelError> {
        if self.note(index).is_some_and(|note| note.status == Status::New) {
            let prepared = self.prepare(stored, index, machine);
            let note = self.note(index).ok_or(ModelError::Malformed)?;
            *note = prepared.unwrap_or(Note { status: Status::Declined, ..*note });
        }
        let Some(&mut mut note) = self.note(index).filter(|it| it.status == Status::Prepared)
        else {
            // SAFETY: the caller's promise.
            return unsafe { stored.run(machine, done) };
        };
        if note.is_staged && *done == 0 {
            stage(stored, self.stage).ok_or(ModelError::Malformed)?;
        }
        let layer = Layer::read(self.shelf.get(note.layer)).ok_or(ModelError::Malformed)?;
        let mut buffers = Spans::new();
        find_buffers(stored, &note, self.shelf.get(note.unpacked), self.stage, &mut buffers)?;
        // SAFETY: `prepare` checked and packed this layer, for these buffers.
        let (checked, packed) = unsafe {
            let packed = Packed::new(self.shelf.get(note.plan), self.shelf.get(note.weights));
            (Checked::again(layer, &buffers, note.verdict), packed)
        };
        let progress = Progress { tasks_done: done, cost: &mut note.cost };
        let progress = run_checked(&checked, &packed, machine, progress);
        drop(buffers);
        *self.note(index).ok_or(ModelError::Malformed)? = note;
        progress
    }

    #[cold]
    #[inline(never)]
    fn prepare(&mut self, stored: &Stored<'_>, index: u32, machine: &Machine<'_>) -> Option<Note> {
        let is_staged = match stored.entry.kind {
            EntryKind::Strided => false,
            EntryKind::Convolution => {
                let convolution: Convolution = stored.program.read(stored.entry.record).ok()?;
                convolution.pads() || stored.place(2).ok()?.overlaps(stored.place(3).ok()?)
            }
            EntryKind::Table | EntryKind::Sum => return None,
        };
        let twin = self.twin(stored, index).filter(|twin| twin.is_staged == is_staged);
        let mut note =
            twin.unwrap_or(Note { status: Status::Prepared, is_staged, ..*self.note(index)? });
        if twin.is_none() {
            self.add_layer(stored, &mut note)?;
        }
        if is_staged {
            stage(stored, self.stage)?;
        }
        let (kept, free) = self.shelf.words.split_at_mut(self.shelf.used);
        let mut buffers = Spans::new();
        find_buffers(stored, &note, part(kept, note.unpacked), self.stage, &mut buffers).ok()?;
        let checked = in_any_order(Layer::read(part(kept, note.layer))?, &buffers)?;
        note.verdict = checked.verdict();
        if let Some(packing) =
            kernels::Packing::of(&checked, machine.instructions).filter(|_| twin.is_none())
        {
            let mut rest = Shelf { words: free, used: 0 };
            let weights = packing.weights().and_then(|(_, bytes)| {
                machine.fuel.spend_on_bytes(bytes);
                rest.add(bytes / 8, |to| {
                    packing.pack_weights(bytemuck::cast_slice_mut(to));
                    Some(())
                })
            });
            let (plan, words) = packing.plan(weights.is_some());
            if let Some(plan) = rest.add(words, |to| packing.write_plan(&plan, to).then_some(())) {
                let moved = |[at, words]: Part| [at + kept.len() as u32, words];
                (note.plan, note.weights) = (moved(plan), weights.map(moved).unwrap_or_default());
                self.shelf.used += rest.used;
            }
        }
        Some(note)
    }

    fn add_layer(&mut self, stored: &Stored<'_>, note: &mut Note) -> Option<()> {
        if stored.entry.kind == EntryKind::Strided {
            note.layer = self.shelf.add_bytes(&[stored.record().ok()?])?;
            return Some(());
        }
        let convolution: Convolution = stored.program.read(stored.entry.record).ok()?;
        let staging = if note.is_staged { Some(Staging::of(&convolution)?) } else { None };
        let [weights, scales] = [0, 1].map(|operand| stored.span(operand).ok()?.as_constant());
        note.unpacked = self.shelf.add(unpack::bytes(&convolution).div_ceil(8), |to| {
            unpack::constants(&convolution, weights?, scales?, bytemuck::cast_slice_mut(to));
            Some(())
        })?;
        note.layer = unpack::with_layer(&convolution, staging, |layer| {
            self.shelf.add_bytes(&layer.bytes())
        })?;
        Some(())
    }

    /// The note of an earlier layer that differs only in where its tensors are.
    fn twin(&mut self, stored: &Stored<'_>, index: u32) -> Option<Note> {
        let Stored { program, entry, .. } = stored;
        (index.saturating_sub(FURTHEST_TWIN)..index).rev().find_map(|earlier| {
            let other = program.entry(earlier).ok()?;
            let is_twin = (other.kind, other.record, other.constants)
                == (entry.kind, entry.record, entry.constants)
                && (0..entry.constants.into())
                    .all(|it| program.place(&other, it) == stored.place(it));
            self.note(earlier).copied().filter(|note| is_twin && note.status == Status::Prepared)
        })
    }

    fn note(&mut self, index: u32) -> Option<&mut Note> {
        let words = self.notes.get_mut(index as usize * NOTE..)?.get_mut(..NOTE)?;
        try_cast_slice_mut(words).ok()?.first_mut()
    }
}

/// Copies a convolution's input to the stage.
fn stage(stored: &Stored<'_>, stage: &mut [u64]) -> Option<()> {
    let convolution: Convolution = stored.program.read(stored.entry.record).ok()?;
    Staging::of(&convolution)?.copy(
        stored.span(2).ok()?,
        convolution.padding,
        bytemuck::cast_slice_mut(stage),
    )
}

fn find_buffers<'b>(
    stored: &Stored<'b>,
    note: &Note,
    unpacked: &'b [u64],
    stage: &'b mut [u64],
    buffers: &mut Spans<'b>,
) -> Result<(), ModelError> {
    if stored.entry.kind == EntryKind::Strided {
        return stored.find_buffers(buffers);
    }
    let input = match note.is_staged {
        true => Span::of_cells(Cell::from_mut(stage).as_slice_of_cells()).read_only(),
        false => stored.span(2)?,
    };
    buffers.extend([Span::constant(bytemuck::cast_slice(unpacked)), input, stored.span(3)?]);
    Ok(())
}

fn part(words: &[u64], [at, count]: Part) -> &[u64] {
    &words[at as usize..][..count as usize]
}

impl Shelf<'_> {
    fn get(&self, place: Part) -> &[u64] {
        part(self.words, place)
    }

    /// Adds so many `words`, if there is room and `write` succeeds.
    fn add(&mut self, words: usize, write: impl FnOnce(&mut [u64]) -> Option<()>) -> Option<Part> {
        let end = self.used.checked_add(words)?.checked_next_multiple_of(LINE)?;
        (end <= self.words.len().min(i32::MAX as usize / 2)).then_some(())?;
        let to = &mut self.words[self.used..][..words];
        // What another model left there is not for this one to read.
        to.fill(0);
        write(to)?;
        Some([core::mem::replace(&mut self.used, end) as u32, words as u32])
    }

    fn add_bytes(&mut self, pieces: &[&[u8]]) -> Option<Part> {
        self.add(pieces.iter().map(|it| it.len()).sum::<usize>().div_ceil(8), |to| {
            let mut rest: &mut [u8] = bytemuck::cast_slice_mut(to);
            pieces
                .iter()
                .try_for_each(|it| rest.split_off_mut(..it.len()).map(|to| to.copy_from_slice(it)))
        })
    }
}
