//! A contraction of signed bytes with constant weights, as programs store it.
//!
//! Unlike a [`Layer`](super::Layer), it pads its input as it reads, has its weights in the order
//! that microcontrollers want, and may write over the input that it has used.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use super::limits::MOST_TERMS;
use super::rescale::Rescale;

/// Each pixel of the output has `filters` elements, made from a window of the input.
#[derive(Clone, Copy, PartialEq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Convolution {
    /// Rows, then columns. A byte's offset in the input is the sum of its offsets along both.
    pub axes: [Axis; 2],
    /// The bytes that follow one another at each tap.
    pub run: u32,
    pub filters: u32,
    /// Added after the rescale.
    pub zero_point: i32,
    /// The least and the greatest result of the rescale.
    pub bounds: [i32; 2],
    pub filter: Filter,
    pub scaling: Scaling,
    /// Whether results are stored as words, and not as bytes.
    pub has_words: bool,
    /// Whether all filters have one [`Scale`].
    pub shares_scale: bool,
    /// What is read outside the input.
    pub padding: i8,
    pub unused: [u8; 3],
}

/// All distances are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Axis {
    pub pixels: u32,
    /// From one pixel's window to the next.
    pub stride: u32,
    pub taps: u32,
    /// From one tap to the next.
    pub dilation: u32,
    /// How far before the input the first window starts.
    pub before: u32,
    /// Offsets from zero up to this are inside the input.
    pub length: u32,
    pub output_stride: u32,
}

/// What a filter covers, and how the weights are laid out. They come in groups of filters, each of
/// which starts with its biases.
#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Filter {
    /// The whole window. Two filters take turns, term by term.
    Full,
    /// The same for a single tap inside the input. Four filters take turns, 16 terms at a time.
    Dense,
    /// One byte of each run. Four filters take turns, two taps at a time, and each weight is
    /// extended to 16 bits.
    Depthwise,
}

/// What becomes of each sum.
#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Scaling {
    /// It is stored as it is, in a word.
    None,
    RoundsOnce,
    RoundsTwice,
    /// The same, where [`Scale::apply_short`] is known to agree. Results are bytes.
    Short,
}

/// A filter's rescale.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Scale {
    pub multiplier: i32,
    /// The shift, less 32.
    pub excess: i8,
}

impl Scale {
    /// With a longer shift, the zero point would not fit beside the rounding.
    pub const MOST_SHORT_EXCESS: i8 = 21;
    /// A sum is doubled in the short form.
    pub const MOST_SHORT_SUM: i64 = (1 << 30) - 1;

    pub fn shift(self) -> u32 {
        (i32::from(self.excess) + 32) as u32
    }

    /// Rescales `sum` and adds the zero point.
    #[inline(always)]
    pub fn apply(self, sum: i32, rounds_twice: bool, zero_point: i32) -> i32 {
        let rescale = Rescale { is_unsigned: false, rounds_twice };
        rescale.apply(sum, self.multiplier, self.shift()).wrapping_add(zero_point)
    }

    /// As [`Scale::apply`] rounding twice, with the high half of one product.
    #[inline(always)]
    pub fn apply_short(self, sum: i32, zero_point: i32) -> i32 {
        let product = i64::from(sum.wrapping_shl(1)) * i64::from(self.multiplier);
        let rounding = (zero_point << 1 | 1).wrapping_shl(self.excess as u32);
        let high = ((product + (1 << 31)) >> 32) as i32;
        high.wrapping_add(rounding).wrapping_add(sum >> 31).wrapping_shr(self.excess as u32) >> 1
    }
}

impl Axis {
    /// From the first window's first tap to the last window's last.
    pub fn reach(&self) -> u32 {
        (self.pixels - 1) * self.stride + self.span()
    }

    /// From a window's first tap to its last.
    pub fn span(&self) -> u32 {
        (self.taps - 1) * self.dilation
    }

    /// From the first pixel of the output to the last.
    fn output_reach(&self) -> u32 {
        (self.pixels - 1) * self.output_stride
    }

    /// Whether all of its distances are so short that sums of a few fit an `i32`.
    fn is_small(&self) -> bool {
        let repeats = [
            (self.pixels, self.stride),
            (self.taps, self.dilation),
            (self.pixels, self.output_stride),
        ];
        let is_short = |&(count, step): &(u32, u32)| {
            count != 0
                && count.checked_mul(step.max(1)).is_some_and(|it| it < Convolution::MOST_BYTES)
        };
        repeats.iter().all(is_short)
            && self.length != 0
            && (self.before | self.length) < Convolution::MOST_BYTES
    }
}

impl Filter {
    /// The filters in a group.
    #[inline(always)]
    pub const fn group(self) -> u32 {
        if matches!(self, Self::Full) { 2 } else { 4 }
    }

    /// The terms of each filter are filled up with zero weights to a multiple of this.
    #[inline(always)]
    pub const fn term_step(self) -> u32 {
        match self {
            Self::Full => 4,
            Self::Dense => 16,
            Self::Depthwise => 2,
        }
    }

    #[inline(always)]
    pub const fn weight_size(self) -> u32 {
        if matches!(self, Self::Depthwise) { 2 } else { 1 }
    }

    /// The biases and the weights of one group, for so many padded `terms`.
    #[inline(always)]
    pub const fn group_bytes(self, terms: u32) -> u32 {
        self.group() * (4 + terms * self.weight_size())
    }

    /// Where the bias of filter `number` is among the weights.
    #[inline(always)]
    pub const fn bias_offset(self, number: u32, terms: u32) -> usize {
        (number / self.group() * self.group_bytes(terms) + number % self.group() * 4) as usize
    }

    /// Where its first weight is.
    #[inline(always)]
    pub const fn first_weight_offset(self, number: u32, terms: u32) -> usize {
        let first = number / self.group() * self.group_bytes(terms) + 4 * self.group();
        (first + number % self.group() * self.turn() * self.weight_size()) as usize
    }

    /// How far from that the weight of `term` is.
    #[inline(always)]
    pub const fn term_offset(self, term: u32) -> usize {
        let within = term & (self.turn() - 1);
        (((term - within) * self.group() + within) * self.weight_size()) as usize
    }

    /// How many terms of one filter follow one another.
    #[inline(always)]
    const fn turn(self) -> u32 {
        if matches!(self, Self::Full) { 1 } else { self.term_step() }
    }
}

impl Convolution {
    /// The pixels whose windows a [`Filter::Full`] gathers before it writes any.
    pub const TILE_PIXELS: u32 = 4;
    /// How far past its input, or past its weights, a kernel may read for zero weights or inputs.
    pub const OVERRUN: usize = 32;
    pub const MOST_BYTES: u32 = 1 << 28;

    /// Whether its numbers make sense. Its other methods rely on that.
    pub fn is_valid(&self) -> bool {
        let [rows, columns] = &self.axes;
        let terms =
            rows.taps.checked_mul(columns.taps).and_then(|it| it.checked_mul(self.tap_terms()));
        let is_small = self.axes.iter().all(Axis::is_small)
            && (1..1 << 24).contains(&self.filters)
            && terms.is_some_and(|terms| (1..=MOST_TERMS as u32).contains(&terms));
        is_small
            && (self.filters.div_ceil(self.filter.group()))
                .checked_mul(self.group_bytes())
                .is_some_and(|bytes| bytes < 4 * Self::MOST_BYTES)
            && self.scaling != if self.has_words { Scaling::Short } else { Scaling::None }
            // Pixels lie at rising addresses.
            && columns.output_stride >= self.pixel_bytes()
            && rows.output_stride >= columns.output_reach() + self.pixel_bytes()
            && match self.filter {
                Filter::Full => true,
                Filter::Dense => self.taps() == 1 && !self.pads(),
                Filter::Depthwise => self.run == self.filters,
            }
    }

    pub fn pixels(&self) -> u32 {
        self.axes[0].pixels * self.axes[1].pixels
    }

    pub fn taps(&self) -> u32 {
        self.axes[0].taps * self.axes[1].taps
    }

    /// How many products each sum has.
    pub fn terms(&self) -> u32 {
        self.taps() * self.tap_terms()
    }

    pub fn padded_terms(&self) -> u32 {
        let mask = self.filter.term_step() - 1;
        (self.terms() + mask) & !mask
    }

    fn tap_terms(&self) -> u32 {
        if self.filter == Filter::Depthwise { 1 } else { self.run }
    }

    pub fn multiply_adds(&self) -> u64 {
        u64::from(self.pixels()) * u64::from(self.filters) * u64::from(self.terms())
    }

    /// Whether some window leaves the input.
    pub fn pads(&self) -> bool {
        let [rows, columns] = &self.axes;
        rows.before | columns.before != 0
            || rows.reach() >= rows.length
            || columns.reach() + self.run > columns.length
    }

    pub fn element_size(&self) -> u32 {
        if self.has_words { 4 } else { 1 }
    }

    pub fn pixel_bytes(&self) -> u32 {
        self.filters * self.element_size()
    }

    pub fn input_bytes(&self) -> u32 {
        self.axes[0].length - 1 + self.axes[1].length
    }

    pub fn output_bytes(&self) -> u32 {
        self.axes[0].output_reach() + self.axes[1].output_reach() + self.pixel_bytes()
    }

    /// The biases and the weights of one group of filters.
    pub fn group_bytes(&self) -> u32 {
        self.filter.group_bytes(self.padded_terms())
    }

    pub fn weight_bytes(&self) -> u32 {
        self.filters.div_ceil(self.filter.group()) * self.group_bytes()
    }

    pub fn scale_bytes(&self) -> u32 {
        match self.scaling {
            Scaling::None => 0,
            _ => size_of::<Scale>() as u32 * if self.shares_scale { 1 } else { self.filters },
        }
    }

    /// The memory that any target's kernel works in.
    pub fn scratch_bytes(&self) -> u32 {
        match self.filter {
            Filter::Full => Self::TILE_PIXELS * 2 * self.padded_terms(),
            Filter::Dense => 0,
            // An offset for each tap, and a run of padding.
            Filter::Depthwise => 4 * self.padded_terms() + self.run.next_multiple_of(4),
        }
    }

    /// Where a filter's bias is among the weights.
    pub fn bias_offset(&self, filter: u32) -> usize {
        self.filter.bias_offset(filter, self.padded_terms())
    }

    /// Where the weight of each of its terms is.
    pub fn weight_offsets(&self, filter: u32) -> impl Iterator<Item = usize> + use<> {
        let (kind, first) =
            (self.filter, self.filter.first_weight_offset(filter, self.padded_terms()));
        (0..self.terms()).map(move |term| first + kind.term_offset(term))
    }

    /// The output may start at most the first of these after the input, if the pixels are done from
    /// the first to the last, or at least the second, if they are done from the last to the first.
    /// No pixel is then written over a byte that has yet to be read.
    pub fn overlap_limits(&self) -> [i32; 2] {
        // Only a full filter's window is gathered before its own pixel is written.
        let own = if self.filter == Filter::Full { 0 } else { self.pixel_bytes() as i32 };
        let mut limits = [-own, (self.run as i32 + own) - self.pixel_bytes() as i32];
        for axis in &self.axes {
            // How far the last window has drawn ahead of its pixel.
            let gain = ((axis.pixels - 1) * axis.stride) as i32 - axis.output_reach() as i32;
            limits[0] += gain.min(0) - axis.before as i32;
            limits[1] += gain.max(0) + axis.span() as i32 - axis.before as i32;
        }
        limits
    }
}
