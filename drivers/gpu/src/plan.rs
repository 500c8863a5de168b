//! Work with its addresses resolved, in steps that every GPU API has.

use std::ops::Range;

/// A range of a block of device memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// What [`Backend::allocate`](crate::Backend::allocate) gave.
    pub block: u64,
    /// Where the range starts in the block.
    pub offset: u64,
    /// Its length in bytes.
    pub length: u64,
}

impl Place {
    /// The `length` bytes that start `offset` bytes in.
    pub fn part(self, offset: u64, length: u64) -> Self {
        Self { offset: self.offset + offset, length, ..self }
    }

    /// The range in pieces of at most `size` bytes, each with its distance from the start.
    pub fn pieces(self, size: u64) -> impl Iterator<Item = (u64, Self)> {
        let starts = (0..self.length.div_ceil(size)).map(move |index| index * size);
        starts.map(move |start| (start, self.part(start, size.min(self.length - start))))
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.block == other.block
            && self.offset < other.offset + other.length
            && other.offset < self.offset + self.length
    }
}

/// Steps to carry out in order, each seeing what the earlier ones wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Plan {
    steps: Vec<Step>,
    bindings: Vec<Place>,
    constants: Vec<u32>,
}

/// One operation. None is empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Sets one byte.
    Byte {
        /// The byte.
        target: Place,
        /// Its new value.
        value: u8,
    },
    /// Repeats a word over a range whose offset and length are multiples of 4.
    Fill {
        /// What to fill.
        target: Place,
        /// The value to repeat.
        word: u32,
    },
    /// Copies between ranges of the same length that do not overlap.
    Copy {
        /// What to read.
        source: Place,
        /// What to write.
        target: Place,
    },
    /// Runs a kernel.
    Launch(Launch),
}

/// A kernel and its grid. [`Plan::arguments`] has the rest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Launch {
    /// The [`Kernel::id`](crate::Kernel::id).
    pub kernel: usize,
    /// The counts along x, y and z, within [`Backend::most_workgroups`](crate::Backend::most_workgroups).
    pub workgroups: [u32; 3],
    bindings: Range<usize>,
    constants: Range<usize>,
}

impl Plan {
    /// The steps.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The bindings and the constants of one of this plan's launches: as many as its kernel takes.
    pub fn arguments(&self, launch: &Launch) -> (&[Place], &[u32]) {
        (&self.bindings[launch.bindings.clone()], &self.constants[launch.constants.clone()])
    }

    /// Adds a copy between ranges of the same length that do not overlap.
    pub fn copy(&mut self, source: Place, target: Place) {
        if source.length != 0 {
            self.steps.push(Step::Copy { source, target });
        }
    }

    /// Repeats the low `size` bytes of `pattern`, at any alignment.
    pub(crate) fn fill(&mut self, target: Place, pattern: u64, size: usize) {
        let bytes = pattern.to_le_bytes();
        let [low, high] = [0, 4].map(|start| std::array::from_fn(|at| bytes[(start + at) % size]));
        if low == high || target.length == 0 {
            return self.fill_words(target, low);
        }
        // No API repeats eight bytes, so the first eight are written and then doubled.
        self.fill_words(target.part(0, 4), low);
        self.fill_words(target.part(4, 4), high);
        let mut done = 8;
        while done < target.length {
            let length = done.min(target.length - done);
            self.copy(target.part(0, length), target.part(done, length));
            done += length;
        }
    }

    fn fill_words(&mut self, target: Place, pattern: [u8; 4]) {
        let head = (target.offset.wrapping_neg() % 4).min(target.length);
        let body = (target.length - head) / 4 * 4;
        let byte = |at: u64| pattern[at as usize % 4];
        let edges = (0..head).chain(head + body..target.length);
        self.steps
            .extend(edges.map(|at| Step::Byte { target: target.part(at, 1), value: byte(at) }));
        if body != 0 {
            let word = u32::from_le_bytes([0, 1, 2, 3].map(|at| byte(head + at)));
            self.steps.push(Step::Fill { target: target.part(head, body), word });
        }
    }

    pub(crate) fn launch<E>(
        &mut self,
        kernel: usize,
        workgroups: [u32; 3],
        bindings: impl Iterator<Item = Result<Place, E>>,
        constants: impl Iterator<Item = Result<u32, E>>,
    ) -> Result<(), E> {
        let bindings = append(&mut self.bindings, bindings)?;
        let constants = append(&mut self.constants, constants)?;
        self.steps.push(Step::Launch(Launch { kernel, workgroups, bindings, constants }));
        Ok(())
    }

    pub(crate) fn clear(&mut self) {
        self.steps.clear();
        self.bindings.clear();
        self.constants.clear();
    }
}

fn append<T, E>(
    list: &mut Vec<T>,
    items: impl Iterator<Item = Result<T, E>>,
) -> Result<Range<usize>, E> {
    let start = list.len();
    for item in items {
        list.push(item?);
    }
    Ok(start..list.len())
}
