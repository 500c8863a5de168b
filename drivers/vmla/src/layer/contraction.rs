//! Sums of products: matrix products and convolutions of every kind.
//!
//! The parallel dimensions are batches, then rows, and last the one of columns. The right factor is
//! the same for all rows. In a model it is usually the weights.

use bytemuck::{CheckedBitPattern, NoUninit};

/// Stands in for a view that is not there.
pub const NO_VIEW: u8 = u8::MAX;

#[derive(Clone, Copy, PartialEq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Contraction {
    pub left: Factor,
    pub right: Factor,
    /// The bits that each sum starts from.
    pub start: u32,
    pub finish: Finish,
    pub numbers: Numbers,
    pub form: Form,
    /// The dimensions before this one are batches.
    pub first_row_dim: u8,
    pub(super) padding: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Numbers {
    /// `f32`s, summed in `f32`s.
    Floats,
    /// Bytes, summed in `i32`s that wrap.
    Bytes,
}

/// A view, and for bytes how each becomes the number that is multiplied.
#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Factor {
    pub view: u8,
    pub is_signed: bool,
    /// Subtracted from the byte. At most [`Factor::MOST_ZERO_POINT`] either way.
    pub zero_point: i16,
}

#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Form {
    /// The left factor is the same for all columns: a matrix product or a convolution.
    Matrix,
    /// The left factor moves with the columns.
    Depthwise,
    /// As [`Form::Matrix`], with few rows and one dense dimension of terms: a matrix times a vector.
    Dot,
}

/// What is done to the sums while they are in registers.
#[derive(Clone, Copy, PartialEq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Finish {
    /// Added after a rescale.
    pub zero_point: i32,
    /// The bits of the least and the greatest result, if it `clamps`. A NaN stays one.
    pub bounds: [u32; 2],
    /// Views of words that are added in turn. Each is dense or still along the columns.
    pub addends: [u8; 2],
    /// Whether each column has a bias and a rescale, which the prologue works out.
    pub rescales: bool,
    pub rounds_twice: bool,
    pub clamps: bool,
    /// The view that the results go to, dense along the columns. Without one they go on to the
    /// epilogue's steps. Bytes need a rescale, and bounds that are signed or unsigned bytes.
    pub target: u8,
    pub(super) padding: u16,
}

impl Factor {
    /// Keeps each number within 16 bits, and the sum of two products within 32.
    pub const MOST_ZERO_POINT: u32 = 1 << 14;

    /// Floats, or signed bytes that stand for themselves.
    pub const fn plain(view: u8) -> Self {
        Self { view, is_signed: true, zero_point: 0 }
    }

    #[inline]
    pub fn is_plain(self) -> bool {
        self.is_signed && self.zero_point == 0
    }
}

impl Finish {
    pub const NOTHING: Self = Self {
        zero_point: 0,
        bounds: [0; 2],
        addends: [NO_VIEW; 2],
        rescales: false,
        rounds_twice: false,
        clamps: false,
        target: NO_VIEW,
        padding: 0,
    };
}

impl Contraction {
    pub const UNUSED: Self = Self::new(Numbers::Floats, [Factor::plain(NO_VIEW); 2]);
    /// With at most this many rows, each weight is used too seldom to be worth packing.
    pub const FEW_ROWS: u64 = 2;
    /// The terms of a [`Form::Dot`] fill a vector of this size.
    pub const LEAST_DOT_BYTES: u64 = 32;

    /// Sums that start from nothing: adding them changes no value, not even the sign of a zero.
    pub const fn new(numbers: Numbers, [left, right]: [Factor; 2]) -> Self {
        let start = if matches!(numbers, Numbers::Floats) { (-0.0f32).to_bits() } else { 0 };
        let (finish, form) = (Finish::NOTHING, Form::Matrix);
        Self { left, right, start, finish, numbers, form, first_row_dim: 0, padding: 0 }
    }
}
