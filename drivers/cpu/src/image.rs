//! Turns an embedded ELF file into the image that runs. It needs no trust in the file.

#![forbid(unsafe_code)]

use core::ops::Range;

use elf::abi;
use elf::endian::LittleEndian;
use elf::file::Class;
use elf::section::SectionHeader;
use elf::segment::ProgramHeader;
use elf::symbol::SymbolTable;
use elf::{ElfBytes, ParseError};
use yuree_core::Text;

use crate::Error;

const QUERY: &[u8] = b"iree_hal_executable_library_query\0";
/// The compiler makes three segments and one table of relocations.
const MOST_SEGMENTS: usize = 8;
const MOST_RELOCATION_TABLES: usize = 4;
const MOST_BYTES: u64 = 1 << 30;
const R_NONE: u32 = 0;
/// Relocations in a packed form, which the compiler never asks its linker for.
const SHT_RELR: u32 = 19;

/// What may be done with a range of an image, besides reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Nothing.
    Read,
    /// Writing it.
    Write,
    /// Running it.
    Execute,
}

/// A checked shared object for any of the architectures that the driver knows.
///
/// [`EmbeddedElf`](crate::EmbeddedElf) loads through this. On its own it runs nothing, so it is
/// safe with any bytes.
///
/// ```
/// # let module = include_bytes!("../tests/fixtures/cortex_m4.vmfb");
/// let module = yuree_core::Module::parse(module).unwrap();
/// let file = module.constants().find(|bytes| bytes.starts_with(b"\x7fELF")).unwrap();
/// let elf = yuree_cpu::ElfImage::parse(file)?;
/// assert_eq!(elf.architecture(), "32-bit Arm");
///
/// let mut image = vec![0; elf.length()];
/// elf.write(&mut image, 0x2000_0000)?;
/// # Ok::<(), yuree_cpu::Error>(())
/// ```
pub struct ElfImage<'f> {
    file: ElfBytes<'f, LittleEndian>,
    machine: &'static Machine,
    segments: heapless::Vec<Segment<'f>, MOST_SEGMENTS>,
    symbols: SymbolTable<'f, LittleEndian>,
    symbol_names: &'f [u8],
    query: usize,
}

struct Segment<'f> {
    place: Range<usize>,
    access: Access,
    /// The start of the segment. The rest is zero.
    bytes: &'f [u8],
}

struct Machine {
    name: &'static str,
    id: (u16, Class),
    is_host: bool,
    /// The relocation that stores the image's address plus the addend.
    relative: u32,
    /// The one that stores a symbol's address plus the addend.
    absolute: u32,
    /// Those that fill a table of addresses, where the word already there is no addend.
    slots: [u32; 2],
}

macro_rules! machines {
    ($($name:literal $arch:literal $id:ident $class:ident $relative:literal $absolute:literal $slots:expr;)*) => {
        &[$(Machine {
            name: $name,
            id: (abi::$id, Class::$class),
            is_host: cfg!(target_arch = $arch),
            relative: $relative,
            absolute: $absolute,
            slots: $slots,
        }),*]
    };
}

const MACHINES: &[Machine] = machines! {
    "x86-64" "x86_64" EM_X86_64 ELF64 8 1 [6, 7];
    "32-bit x86" "x86" EM_386 ELF32 8 1 [6, 7];
    "aarch64" "aarch64" EM_AARCH64 ELF64 1027 257 [1025, 1026];
    "32-bit Arm" "arm" EM_ARM ELF32 23 2 [21, 22];
    "64-bit RISC-V" "riscv64" EM_RISCV ELF64 3 2 [5, 5];
    "32-bit RISC-V" "riscv32" EM_RISCV ELF32 3 1 [5, 5];
};

impl<'f> ElfImage<'f> {
    /// Checks the headers, and finds the library's query function.
    pub fn parse(bytes: &'f [u8]) -> Result<Self, Error> {
        let file = ElfBytes::<LittleEndian>::minimal_parse(bytes)?;
        let id = (file.ehdr.e_machine, file.ehdr.class);
        let machine = MACHINES.iter().find(|machine| machine.id == id);
        let machine = machine.ok_or(Error::Architecture { built_for: "an unknown processor" })?;
        if file.ehdr.e_type != abi::ET_DYN {
            return Err(Error::Elf("it is not a shared object"));
        }

        let mut segments = heapless::Vec::<Segment, MOST_SEGMENTS>::new();
        let headers = file.segments().into_iter().flatten();
        for header in headers.filter(|it| it.p_type == abi::PT_LOAD && it.p_memsz != 0) {
            let segment = Segment::new(&header, file.segment_data(&header)?)?;
            if segments.last().is_some_and(|last| last.place.end > segment.place.start) {
                return Err(Error::Elf("its segments overlap"));
            }
            segments.push(segment).map_err(|_| Error::Elf("it has too many segments"))?;
        }

        let sections = file.section_headers().ok_or(Error::Elf("it has no sections"))?;
        let table = sections.iter().find(|section| section.sh_type == abi::SHT_DYNSYM);
        let table = table.ok_or(Error::Elf("it has no symbols"))?;
        let symbols = SymbolTable::new(LittleEndian, id.1, file.section_data(&table)?.0);
        let symbol_names = file.section_data(&sections.get(table.sh_link as usize)?)?.0;

        let mut image = Self { file, machine, segments, symbols, symbol_names, query: 0 };
        image.query = image.find_query().ok_or(Error::Elf("it has no query function"))?;
        Ok(image)
    }

    /// The name of the architecture that it is built for.
    pub fn architecture(&self) -> &'static str {
        self.machine.name
    }

    /// Whether that is this program's architecture.
    pub fn is_for_host(&self) -> bool {
        self.machine.is_host
    }

    /// The image's size in bytes, with the gaps between its segments. It is 1 GiB at most.
    pub fn length(&self) -> usize {
        self.segments.last().map_or(0, |segment| segment.place.end)
    }

    /// Where each segment lies in the image, in rising order, and what is done with it.
    pub fn segments(&self) -> impl Iterator<Item = (Range<usize>, Access)> + Clone {
        self.segments.iter().map(|segment| (segment.place.clone(), segment.access))
    }

    /// Where the query function lies in the image. In Thumb code the lowest bit is set.
    pub fn query(&self) -> usize {
        self.query
    }

    /// Writes the segments into `image`, relocated to run at `address`. Gaps are left untouched.
    pub fn write(&self, image: &mut [u8], address: u64) -> Result<(), Error> {
        let too_small = Error::Memory { bytes: self.length() };
        let image = image.get_mut(..self.length()).ok_or(too_small)?;
        for Segment { place, bytes, .. } in &self.segments {
            let (stored, rest) = image[place.clone()].split_at_mut(bytes.len());
            stored.copy_from_slice(bytes);
            rest.fill(0);
        }

        let mut tables = 0;
        let is_loaded = |section: &SectionHeader| section.sh_flags & abi::SHF_ALLOC as u64 != 0;
        for section in self.file.section_headers().into_iter().flatten().filter(is_loaded) {
            let mut apply = |at, kind, symbol, addend| {
                self.relocate(image, address, Relocation { at, kind, symbol, addend })
            };
            match section.sh_type {
                abi::SHT_REL => (self.file.section_data_as_rels(&section)?)
                    .try_for_each(|it| apply(it.r_offset, it.r_type, it.r_sym, None))?,
                abi::SHT_RELA => {
                    (self.file.section_data_as_relas(&section)?).try_for_each(|it| {
                        apply(it.r_offset, it.r_type, it.r_sym, Some(it.r_addend))
                    })?
                }
                SHT_RELR => return Err(Error::Elf("its relocations are packed")),
                abi::SHT_INIT_ARRAY => return Err(Error::Elf("it has constructors")),
                _ => continue,
            }
            tables += 1;
            if tables > MOST_RELOCATION_TABLES {
                return Err(Error::Elf("it has too many tables of relocations"));
            }
        }
        Ok(())
    }

    fn relocate(&self, image: &mut [u8], base: u64, entry: Relocation) -> Result<(), Error> {
        let (machine, kind) = (self.machine, entry.kind);
        let is_slot = machine.slots.contains(&kind);
        let target = if kind == R_NONE {
            return Ok(());
        } else if kind == machine.relative {
            base
        } else if kind == machine.absolute || is_slot {
            self.symbol_address(entry.symbol, base)?
        } else {
            return Err(Error::Elf("it has a relocation of an unknown kind"));
        };

        let width = if machine.id.1 == Class::ELF64 { 8 } else { 4 };
        let place = self.segment_with(entry.at, width).map(|_| entry.at as usize);
        let place = place.ok_or(Error::Elf("a relocation lies outside its segments"))?;
        let word = &mut image[place..][..width as usize];
        let stored = word.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        let addend = entry.addend.map_or(if is_slot { 0 } else { stored }, i64::cast_unsigned);
        word.copy_from_slice(&target.wrapping_add(addend).to_le_bytes()[..width as usize]);
        Ok(())
    }

    fn symbol_address(&self, index: u32, base: u64) -> Result<u64, Error> {
        let symbol = self.symbols.get(index as usize)?;
        if symbol.st_shndx == abi::SHN_ABS {
            Ok(symbol.st_value)
        } else if !symbol.is_undefined() {
            Ok(base.wrapping_add(symbol.st_value))
        } else if symbol.st_bind() == abi::STB_WEAK {
            Ok(0)
        } else {
            let name = self.name_at(symbol.st_name).split(|&byte| byte == 0).next();
            Err(Error::UndefinedSymbol { name: Text::new(name.unwrap_or_default()) })
        }
    }

    fn find_query(&self) -> Option<usize> {
        let mut defined = self.symbols.iter().filter(|symbol| !symbol.is_undefined());
        let query = defined.find(|symbol| self.name_at(symbol.st_name).starts_with(QUERY))?;
        let is_code = self.segment_with(query.st_value, 1)?.access == Access::Execute;
        is_code.then_some(query.st_value as usize)
    }

    /// The table of names from `offset` on.
    fn name_at(&self, offset: u32) -> &'f [u8] {
        self.symbol_names.get(offset as usize..).unwrap_or_default()
    }

    fn segment_with(&self, start: u64, length: u64) -> Option<&Segment<'f>> {
        let end = start.checked_add(length)?;
        self.segments.iter().find(|it| it.place.start as u64 <= start && end <= it.place.end as u64)
    }
}

struct Relocation {
    at: u64,
    kind: u32,
    symbol: u32,
    /// Without one, the addend is the word that is relocated.
    addend: Option<i64>,
}

impl<'f> Segment<'f> {
    fn new(header: &ProgramHeader, bytes: &'f [u8]) -> Result<Self, Error> {
        let end = header.p_vaddr.saturating_add(header.p_memsz);
        if end > MOST_BYTES {
            return Err(Error::Elf("its image is larger than 1 GiB"));
        } else if header.p_filesz > header.p_memsz {
            return Err(Error::Elf("a segment is smaller than its contents"));
        }
        let access = match header.p_flags & (abi::PF_W | abi::PF_X) {
            0 => Access::Read,
            abi::PF_W => Access::Write,
            abi::PF_X => Access::Execute,
            _ => return Err(Error::Elf("a segment is both writable and executable")),
        };
        Ok(Self { place: header.p_vaddr as usize..end as usize, access, bytes })
    }
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::Elf(match error {
            ParseError::BadMagic(_) => "it is not an ELF file",
            ParseError::UnsupportedElfEndianness(_) => "it is not little-endian",
            _ => "a table is invalid or lies outside the file",
        })
    }
}
