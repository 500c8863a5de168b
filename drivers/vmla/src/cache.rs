//! Keeps lifted layers from call to call, and the weights that have been packed for them.
//!
//! Layers grow up from the start of the memory, and packed weights down from its end. When layers
//! run out of room the latest go first, which keeps the most of a sequence that repeats. What is
//! kept never changes a result.

use bytemuck::checked::{try_cast_slice, try_cast_slice_mut};
use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::layer::Verdict;
use crate::lift::{MOST_BUFFERS, Origin, Part, Source, layers_in};
use crate::observer::Obstacle;

/// In 64-bit words, as all sizes and positions here are.
const LINE: usize = 8;
const CONTROL: usize = size_of::<Control>() / 8;
const HEAD: usize = size_of::<Head>() / 8;
/// A program whose sizes change in each call would fill any memory with layers.
const MOST_LAYER_WORDS: usize = 1 << 21;
const MOST_BUCKETS: usize = 1024;
/// After so many layers have made way for others, the rest are probably stale too.
const MOST_EVICTIONS: u32 = 1024;
/// Packed weights are searched one by one.
const MOST_WEIGHTS: u32 = 4096;

pub struct Cache<'c>(&'c mut [u64]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Control {
    buckets: u32,
    /// The head of the latest entry, or zero.
    latest: u32,
    layers_end: u32,
    weights_start: u32,
    weights: u32,
    evictions: u32,
}

/// It follows an entry's layers. After it come the key, the bindings seen, the notes and the sources.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Head {
    next_in_bucket: u32,
    previous: u32,
    layer_words: u32,
    pub workgroups: u32,
    pub scratch_bytes: u32,
    /// A bit for each source that is written.
    pub written: u32,
    bucket: u16,
    key_words: u8,
    seen_words: u8,
    layers: u8,
    sources: u8,
    pub nests: u8,
    /// Why the workgroups could not be lifted, if they could not.
    pub obstacle: Obstacle,
    pub is_reordered: u8,
    /// Whether the notes' verdicts hold for the bindings that were seen.
    pub is_checked: u8,
    pub is_packed: u8,
    padding: [u8; 5],
}

/// What is remembered of one layer.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Note {
    /// Where its packed bytes are, and how many words they take.
    pub weights: [u32; 2],
    pub plan: [u32; 2],
    pub cost: u32,
    pub verdict: Verdict,
    padding: u16,
}

pub struct Entry<'e> {
    pub head: &'e mut Head,
    pub layers: &'e [u64],
    /// The address and the length of each binding at the last check.
    pub seen: &'e mut [u64],
    pub notes: &'e mut [Note],
    pub sources: &'e [Source],
    pub shelf: Shelf<'e>,
}

/// All the memory after an entry, where its packed bytes are.
pub struct Shelf<'s> {
    control: &'s mut Control,
    words: &'s mut [u64],
    start: usize,
    is_latest: bool,
}

impl<'c> Cache<'c> {
    /// The words that a cache takes for itself, when it has a few dozen entries at most.
    pub const OVERHEAD: usize = CONTROL + 4;
    /// What a larger one may take more, and lose to alignment.
    pub const LARGE_OVERHEAD: usize =
        MOST_BUCKETS / 2 + LINE + MOST_BUFFERS * Self::WORDS_PER_BINDING;
    /// In lent memory, an entry has each binding in its key and among those seen.
    pub const WORDS_PER_BINDING: usize = 3;

    /// `words` must have been [cleared](Cache::clear) once.
    pub fn new(words: &'c mut [u64]) -> Self {
        let usable = words.len().min(u32::MAX as usize) / LINE * LINE;
        Self(&mut words[..usable])
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn clear(&mut self) {
        if self.len() < Self::OVERHEAD {
            return;
        }
        let buckets = if self.len() < 1 << 14 { 8 } else { MOST_BUCKETS as u32 };
        *self.control() =
            Control { buckets, weights_start: self.len() as u32, ..Control::zeroed() };
        self.clear_layers();
    }

    #[inline]
    pub fn find(&mut self, key: &[u64]) -> Option<usize> {
        let bucket = self.bucket(key);
        let mut at = self.buckets()[bucket] as usize;
        while at != 0 {
            let head = *self.head(at);
            if usize::from(head.key_words) == key.len()
                && self.0[at + HEAD..].iter().zip(key).all(|(a, b)| a == b)
            {
                return Some(at);
            }
            at = head.next_in_bucket as usize;
        }
        None
    }

    /// So many words past the latest entry, which the cache must be large enough for.
    pub fn room(&mut self, words: usize) -> &mut [u64] {
        loop {
            let control = *self.control();
            let (start, end) = (control.layers_end as usize, control.weights_start as usize);
            if start + words <= end.min(MOST_LAYER_WORDS)
                || control.latest == 0 && control.weights == 0
            {
                return &mut self.0[start..start + words];
            } else if control.latest == 0 {
                self.clear();
            } else if control.evictions >= MOST_EVICTIONS {
                self.clear_layers();
            } else {
                let head = *self.head(control.latest as usize);
                self.buckets()[usize::from(head.bucket)] = head.next_in_bucket;
                let layers_end = control.latest - head.layer_words;
                *self.control() = Control {
                    latest: head.previous,
                    layers_end,
                    evictions: control.evictions + 1,
                    ..control
                };
            }
        }
    }

    /// Makes an entry of what was lifted into the last [room](Cache::room), which had so many `words`.
    pub fn add(
        &mut self,
        key: &[u64],
        seen_words: usize,
        lifted: Result<&Part, Obstacle>,
        words: usize,
    ) -> usize {
        let (control, bucket) = (*self.control(), self.bucket(key));
        let mut head = Head {
            next_in_bucket: self.buckets()[bucket],
            previous: control.latest,
            bucket: bucket as u16,
            key_words: key.len() as u8,
            seen_words: seen_words as u8,
            ..Head::zeroed()
        };
        let start = control.layers_end as usize;
        let described =
            lifted.map(|part| (part, head.describing(part, &self.0[start..start + part.words])));
        let mut sources: &[Source] = &[];
        match described {
            Ok((part, full)) if part.words + full.words() <= words => {
                (head, sources) = (full, part.sources.as_slice())
            }
            Ok(_) => head.obstacle = Obstacle::TOO_LARGE,
            Err(obstacle) => head.obstacle = obstacle,
        }
        let at = start + head.layer_words as usize;
        let record = &mut self.0[at..at + head.words()];
        record.fill(0);
        record[HEAD..][..key.len()].copy_from_slice(key);
        let (end, sources) =
            (record.len() - head.source_words(), bytemuck::cast_slice::<_, u8>(sources));
        bytemuck::cast_slice_mut(&mut record[end..])[..sources.len()].copy_from_slice(sources);
        (*self.head(at), self.buckets()[bucket]) = (head, at as u32);
        *self.control() =
            Control { latest: at as u32, layers_end: (at + head.words()) as u32, ..control };
        at
    }

    #[inline]
    pub fn open(&mut self, at: usize) -> Option<Entry<'_>> {
        let (before, rest) = self.0.split_at_mut(at);
        let (control, before) = before.split_at_mut(CONTROL);
        let control: &mut Control = bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(control));
        let (head, rest) = rest.split_at_mut(HEAD);
        let head: &mut Head = bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(head));
        let (seen, rest) = rest[head.key_words.into()..].split_at_mut(head.seen_words.into());
        let (notes, rest) = rest.split_at_mut(head.note_words());
        let (sources, words) = rest.split_at_mut(head.source_words());
        let sources = &bytemuck::cast_slice::<_, u8>(sources)
            [..usize::from(head.sources) * size_of::<Source>()];
        Some(Entry {
            layers: &before[before.len() - head.layer_words as usize..],
            seen,
            notes: try_cast_slice_mut(notes).ok()?,
            sources: try_cast_slice(sources).ok()?,
            shelf: Shelf {
                is_latest: control.latest as usize == at,
                control,
                words,
                start: at + head.words(),
            },
            head,
        })
    }

    fn clear_layers(&mut self) {
        self.buckets().fill(0);
        let control = self.control();
        (control.latest, control.evictions, control.layers_end) =
            (0, 0, CONTROL as u32 + control.buckets / 2);
    }

    #[inline]
    fn bucket(&mut self, key: &[u64]) -> usize {
        let folded =
            key.iter().fold(0u64, |folded, &word| folded.rotate_left(23).wrapping_add(word));
        let hash = (folded ^ folded >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (hash >> 40) as usize & (self.control().buckets as usize - 1)
    }

    #[inline]
    fn buckets(&mut self) -> &mut [u32] {
        let count = self.control().buckets as usize;
        &mut bytemuck::cast_slice_mut(&mut self.0[CONTROL..])[..count]
    }

    #[inline]
    fn control(&mut self) -> &mut Control {
        bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(&mut self.0[..CONTROL]))
    }

    #[inline]
    fn head(&mut self, at: usize) -> &mut Head {
        bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(&mut self.0[at..at + HEAD]))
    }
}

impl Head {
    fn describing(self, part: &Part, layers: &[u64]) -> Self {
        let sources = part.sources.as_slice();
        let scratch = sources.iter().filter(|it| it.origin == Origin::Scratch && it.length != 0);
        let views = layers_in(layers).flat_map(|layer| layer.views);
        Self {
            layer_words: part.words as u32,
            workgroups: part.workgroups,
            scratch_bytes: scratch.map(|it| it.at + it.length).max().unwrap_or(0),
            written: views
                .filter(|view| view.usage.writes())
                .fold(0, |all, view| all | 1 << view.buffer),
            layers: layers_in(layers).count() as u8,
            sources: sources.len() as u8,
            nests: part.nests as u8,
            is_reordered: part.is_reordered.into(),
            ..self
        }
    }

    #[inline]
    fn note_words(&self) -> usize {
        usize::from(self.layers) * size_of::<Note>() / 8
    }

    #[inline]
    fn source_words(&self) -> usize {
        (usize::from(self.sources) * size_of::<Source>()).div_ceil(8)
    }

    #[inline]
    fn words(&self) -> usize {
        HEAD + usize::from(self.key_words)
            + usize::from(self.seen_words)
            + self.note_words()
            + self.source_words()
    }
}

impl Shelf<'_> {
    /// What [`Shelf::weights`] or [`Shelf::plan`] gave the place of.
    #[inline]
    pub fn get(&self, [at, words]: [u32; 2]) -> &[u64] {
        if words == 0 { &[] } else { &self.words[at as usize - self.start..][..words as usize] }
    }

    /// Finds the weights with this key, or makes room for so many `bytes` and has them packed.
    pub fn weights(
        &mut self,
        key: &[u64],
        bytes: usize,
        pack: impl FnOnce(&mut [u8]),
    ) -> Option<[u32; 2]> {
        let (label, mut at) =
            ((key.len() + 1).next_multiple_of(LINE), self.control.weights_start as usize);
        let words = bytes.is_multiple_of(8).then_some(bytes / 8)?;
        while let Some(block) = self.words.get(at - self.start..).filter(|it| !it.is_empty()) {
            if block[0] == words as u64 && block[1..][..key.len()] == *key {
                return Some([(at + label) as u32, words as u32]);
            }
            at += label + (block[0] as usize).next_multiple_of(LINE);
        }
        // An eighth of the memory stays for layers.
        let reserved = (self.control.layers_end as usize)
            .max(((self.start + self.words.len()) / 8).min(MOST_LAYER_WORDS));
        let at = (self.control.weights_start as usize)
            .checked_sub(label + words.next_multiple_of(LINE))?;
        (at >= reserved && self.control.weights < MOST_WEIGHTS).then_some(())?;
        let block = &mut self.words[at - self.start..];
        block[0] = words as u64;
        block[1..][..key.len()].copy_from_slice(key);
        pack(bytemuck::cast_slice_mut(&mut block[label..][..words]));
        (self.control.weights_start, self.control.weights) = (at as u32, self.control.weights + 1);
        Some([(at + label) as u32, words as u32])
    }

    /// Adds so many `words` to the entry, if it is the latest and `write` succeeds.
    pub fn plan(
        &mut self,
        words: usize,
        write: impl FnOnce(&mut [u64]) -> bool,
    ) -> Option<[u32; 2]> {
        let at = (self.control.layers_end as usize).next_multiple_of(LINE);
        let fits = at + words <= (self.control.weights_start as usize).min(MOST_LAYER_WORDS);
        (self.is_latest && fits && write(&mut self.words[at - self.start..][..words]))
            .then_some(())?;
        self.control.layers_end = (at + words) as u32;
        Some([at as u32, words as u32])
    }
}
