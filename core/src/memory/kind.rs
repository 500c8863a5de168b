//! The types of objects and of list elements.

use bytemuck::{Pod, Zeroable};

/// The type of an object, of a list's elements or of an entry in a module's type table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Kind(pub(super) u8);

macro_rules! kinds {
    ($($code:literal $constant:ident $name:literal)*) => {
        impl Kind {
            $(#[doc = concat!("`", $name, "`")] pub const $constant: Self = Self($code);)*

            /// The kind that a module's type table calls `name`.
            pub(crate) fn named(name: &str) -> Self {
                // In one string, which takes less flash than a slice for each. The first two mean any.
                const NAMES: &str = concat!("vm.ref vm.variant", $(" ", $name),*);
                let name = name.as_bytes().strip_prefix(b"!").unwrap_or(name.as_bytes());
                let name = name.split(|&byte| byte == b'<').next();
                let position = NAMES.as_bytes().split(|&byte| byte == b' ').position(|known| Some(known) == name);
                position.map_or(Self::FOREIGN, |position| Self(position.saturating_sub(2) as u8))
            }
        }
    };
}

kinds! {
    0 ANY "vm.opaque"
    1 I8 "i8"
    2 I16 "i16"
    3 I32 "i32"
    4 I64 "i64"
    5 F32 "f32"
    6 F64 "f64"
    7 BUFFER "vm.buffer"
    8 LIST "vm.list"
    9 ALLOCATOR "hal.allocator"
    10 HAL_BUFFER "hal.buffer"
    11 BUFFER_VIEW "hal.buffer_view"
    12 COMMAND_BUFFER "hal.command_buffer"
    13 DEVICE "hal.device"
    14 EXECUTABLE "hal.executable"
    15 FENCE "hal.fence"
    16 FILE "hal.file"
}

impl Kind {
    /// An object of the runtime or a driver that programs never hold.
    pub const PRIVATE: Self = Self(254);
    /// Any type of a native module's own. Each object says which.
    pub const FOREIGN: Self = Self(255);

    /// Whether a place of this kind may hold an object of kind `actual`.
    #[inline]
    pub(crate) fn admits(self, actual: Self) -> bool {
        self == Self::ANY || self == actual
    }

    /// Whether this is one of the types of number.
    pub fn is_number(self) -> bool {
        (Self::I8.0..=Self::F64.0).contains(&self.0)
    }
}
