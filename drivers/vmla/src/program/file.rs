//! Reads a program in place.

use core::ops::Range;

use bytemuck::CheckedBitPattern;
use yuree_core::{Dim, ElementType, Quantisation, Spec};

use super::error::ModelError;
use super::format::{self, ALIGNMENT, Entry, FileHeader, List, Place, PortRecord};
use crate::layer::Convolution;

/// The bytes of a whole and undamaged `.vmla` file, at any alignment.
///
/// It describes the program with no arena. A [`Model`](crate::Model) checks its layers and runs it.
///
/// ```
/// use yuree_core::ElementType;
/// use yuree_vmla::Program;
///
/// # let file = include_bytes!("../../../../examples/digits/digits.vmla");
/// let program = Program::parse(file)?;
/// let image = program.inputs().next().unwrap();
/// assert_eq!(image.element(), ElementType::F32);
/// assert!(image.dims().eq([8, 8]));
/// # Ok::<(), yuree_vmla::ModelError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Program<'p> {
    pub(super) bytes: &'p [u8],
}

/// An input or a result of a [`Program`].
#[derive(Clone, Copy)]
pub struct Port<'p> {
    program: Program<'p>,
    record: PortRecord,
}

impl<'p> Program<'p> {
    /// Checks the file's version and checksum. Bytes past its end are ignored, so `bytes` may be a
    /// whole slot of flash.
    pub fn parse(bytes: &'p [u8]) -> Result<Self, ModelError> {
        if !Self::is_program(bytes) {
            return Err(ModelError::NotAProgram);
        }
        let header: FileHeader = Self { bytes }.read(0).map_err(|_| ModelError::Truncated)?;
        if header.version != format::VERSION {
            return Err(ModelError::UnsupportedVersion { version: header.version });
        }
        let bytes = bytes.get(..header.length as usize).ok_or(ModelError::Truncated)?;
        if bytes.get(format::FIRST_SUMMED_BYTE..).map(format::checksum) != Some(header.checksum) {
            return Err(ModelError::Damaged);
        }
        let program = Self { bytes };
        let mut is_valid = bytes.len() >= size_of::<FileHeader>()
            && header.memory_bytes <= format::MOST_MEMORY_BYTES
            && header.inputs.count <= format::MOST_INPUTS;
        for list in [header.inputs, header.outputs] {
            for index in 0..list.count {
                let port: PortRecord = program.item(list, index)?;
                is_valid &= port.place.range().end <= header.memory_bytes as usize
                    && (port.place.start as usize).is_multiple_of(ALIGNMENT);
            }
        }
        is_valid.then_some(program).ok_or(ModelError::Malformed)
    }

    /// Whether `bytes` start as a program does, and not as a module.
    pub const fn is_program(bytes: &[u8]) -> bool {
        matches!(bytes.first_chunk(), Some(&format::MAGIC))
    }

    /// [`Program::arena_bytes`] of an unchecked file, at build time.
    ///
    /// ```
    /// use yuree_vmla::{Model, Program};
    ///
    /// const PROGRAM: &[u8] = include_bytes!("../../../../examples/digits/digits.vmla");
    /// let mut arena = [0; Program::arena_bytes_of(PROGRAM)];
    /// assert!(Model::new(PROGRAM, &mut arena).is_ok());
    /// ```
    pub const fn arena_bytes_of(bytes: &[u8]) -> usize {
        let offset = core::mem::offset_of!(FileHeader, memory_bytes);
        let Some((_, rest)) = bytes.split_at_checked(offset) else { return 0 };
        match rest.first_chunk() {
            Some(&word) if Self::is_program(bytes) => (u32::from_le_bytes(word) as usize)
                .saturating_add(Convolution::OVERRUN + ALIGNMENT - 1),
            _ => 0,
        }
    }

    /// The size of arena that it needs on any target and at any address, with its inputs, its
    /// results and its state.
    pub fn arena_bytes(&self) -> usize {
        Self::arena_bytes_of(self.bytes)
    }

    /// The whole file.
    pub fn bytes(&self) -> &'p [u8] {
        self.bytes
    }

    /// The name of the function that it was made from.
    pub fn name(&self) -> &'p str {
        self.text(self.header().name)
    }

    /// Its inputs, in order.
    pub fn inputs(&self) -> impl Iterator<Item = Port<'p>> + use<'p> {
        self.ports(self.header().inputs)
    }

    /// Its results, in order.
    pub fn outputs(&self) -> impl Iterator<Item = Port<'p>> + use<'p> {
        self.ports(self.header().outputs)
    }

    fn ports(self, list: List) -> impl Iterator<Item = Port<'p>> {
        (0..list.count as usize).map_while(move |index| self.port(list, index).ok())
    }

    pub(super) fn port(self, list: List, index: usize) -> Result<Port<'p>, ModelError> {
        let count = list.count as usize;
        match index < count {
            true => Ok(Port { program: self, record: self.item(list, index as u32)? }),
            false => Err(ModelError::NoSuchTensor { count }),
        }
    }

    #[inline(always)]
    pub(super) fn header(self) -> FileHeader {
        self.read(0).unwrap_or(bytemuck::Zeroable::zeroed())
    }

    pub(super) fn entry(self, index: u32) -> Result<Entry, ModelError> {
        self.item(self.header().layers, index)
    }

    pub(super) fn place(self, entry: &Entry, operand: usize) -> Result<Place, ModelError> {
        self.item(List { start: entry.places, count: 0 }, operand as u32)
    }

    /// Reads as if `list` were long enough.
    #[inline(always)]
    pub(super) fn item<T: CheckedBitPattern>(
        self,
        list: List,
        index: u32,
    ) -> Result<T, ModelError> {
        self.read(list.start.saturating_add(index.saturating_mul(size_of::<T>() as u32)))
    }

    #[inline(always)]
    pub(super) fn read<T: CheckedBitPattern>(self, start: u32) -> Result<T, ModelError> {
        let bytes = self.slice(Place { start, length: size_of::<T>() as u32 })?;
        bytemuck::checked::try_pod_read_unaligned(bytes).map_err(|_| ModelError::Malformed)
    }

    #[inline(always)]
    pub(super) fn slice(self, place: Place) -> Result<&'p [u8], ModelError> {
        let rest = self.bytes.get(place.start as usize..);
        rest.and_then(|it| it.get(..place.length as usize)).ok_or(ModelError::Malformed)
    }

    fn text(self, list: List) -> &'p str {
        str::from_utf8(self.list_bytes(list).unwrap_or_default()).unwrap_or_default()
    }

    pub(super) fn list_bytes(self, list: List) -> Result<&'p [u8], ModelError> {
        self.slice(Place { start: list.start, length: list.count })
    }
}

impl<'p> Port<'p> {
    /// The same description as a module has of its inputs and results.
    pub fn spec(&self) -> Spec<'p> {
        let shape = self.program.text(self.record.shape);
        Spec::of_tensor(self.name(), self.element(), shape, self.quantisation())
    }

    /// Empty if it has none.
    pub fn name(&self) -> &'p str {
        self.program.text(self.record.name)
    }

    /// The type of its elements.
    pub fn element(&self) -> ElementType {
        self.record.element
    }

    /// The sizes of its dimensions, outermost first.
    pub fn dims(&self) -> impl Iterator<Item = usize> + use<'p> {
        self.spec().dims().map(|dim| if let Dim::Fixed(size) = dim { size } else { 0 })
    }

    /// What its elements stand for, if they are quantised with one scale.
    pub fn quantisation(&self) -> Option<Quantisation> {
        let PortRecord { scale, zero_point, .. } = self.record;
        (scale.to_bits() != 0).then_some(Quantisation { scale, zero_point })
    }

    /// Where it is in the program's memory plan.
    pub fn place(&self) -> Range<usize> {
        self.record.place.range()
    }
}
