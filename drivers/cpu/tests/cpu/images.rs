//! The ELF reader, which runs nothing and so takes any architecture.

use yuree_cpu::{Access, ElfImage, Error};

use crate::support::{elf_of, patch_elf};

/// Each module with its architecture and the size of its pointers.
fn modules() -> [(&'static [u8], &'static str, usize); 4] {
    [
        (fixture!("square"), "x86-64", 8),
        (fixture!("aarch64"), "aarch64", 8),
        (fixture!("cortex_m4"), "32-bit Arm", 4),
        (fixture!("riscv32"), "32-bit RISC-V", 4),
    ]
}

#[test]
fn relocated_pointers_lead_to_the_kernel_and_its_name() {
    const BASE: usize = 0x2000_0000;
    for (module, architecture, width) in modules() {
        let elf = ElfImage::parse(elf_of(module)).unwrap();
        assert_eq!(elf.architecture(), architecture);
        let (places, accesses): (Vec<_>, Vec<_>) = elf.segments().unzip();
        assert_eq!(accesses, [Access::Read, Access::Execute, Access::Write]);
        assert!(places[1].contains(&elf.query()));

        let mut image = vec![0xEE; elf.length()];
        elf.write(&mut image, BASE as u64).unwrap();
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte));
        let words = image[places[2].clone()].chunks_exact(width).map(word);
        let targets = Vec::from_iter(words.filter_map(|it| (it as usize).checked_sub(BASE)));
        let is_name = |&at: &usize| image.get(at..).is_some_and(|it| it.starts_with(b"square_"));
        assert!(targets.iter().any(is_name), "{architecture}");

        let kernel = targets.iter().find(|at| places[1].contains(at)).unwrap();
        let thumb_bit = usize::from(architecture == "32-bit Arm");
        assert_eq!([kernel & 1, elf.query() & 1], [thumb_bit; 2], "{architecture}");
        assert!(image[places[0].end..places[1].start].iter().all(|&byte| byte == 0xEE));
    }
}

#[test]
fn what_cannot_be_loaded_is_named() {
    // The third program header, of 56 bytes each from byte 64, is that of the code.
    const CODE: usize = 64 + 2 * 56;
    let cases: [(usize, &[u8], &str); 6] = [
        (5, &[2], "it is not little-endian"),
        (16, &[2], "it is not a shared object"),
        (CODE + 4, &[7], "a segment is both writable and executable"),
        (CODE + 16, &[0; 8], "its segments overlap"),
        (CODE + 40, &[0xFF; 8], "its image is larger than 1 GiB"),
        (CODE + 4, &[4], "it has no query function"),
    ];
    for (offset, bytes, reason) in cases {
        let module = patch_elf(fixture!("square"), offset, bytes);
        assert_eq!(ElfImage::parse(elf_of(&module)).err(), Some(Error::Elf(reason)));
    }
    assert_eq!(ElfImage::parse(&[0; 64]).err(), Some(Error::Elf("it is not an ELF file")));
}

#[test]
fn relocations_may_name_symbols_that_the_file_defines() {
    let file =
        elf::ElfBytes::<elf::endian::LittleEndian>::minimal_parse(elf_of(fixture!("square")));
    let table = file.unwrap().section_header_by_name(".rela.dyn").unwrap().unwrap().sh_offset;
    // Gives the image's first word, less the query function's address. That is symbol 1.
    let relocate = |at: u64, kind: u64, symbol: u64| {
        let entry = [at, symbol << 32 | kind, 5].map(u64::to_le_bytes);
        let module = patch_elf(fixture!("square"), table as usize, entry.as_flattened());
        let elf = ElfImage::parse(elf_of(&module)).unwrap();
        let mut image = vec![0; elf.length()];
        elf.write(&mut image, 1 << 40)?;
        Ok(u64::from_le_bytes(image[..8].try_into().unwrap()) - elf.query() as u64)
    };
    assert_eq!(relocate(0, 1, 1), Ok((1 << 40) + 5));
    assert!(matches!(relocate(0, 1, 0), Err(Error::UndefinedSymbol { .. })));
    assert_eq!(relocate(0, 37, 1), Err(Error::Elf("it has a relocation of an unknown kind")));
    let outside = Err(Error::Elf("a relocation lies outside its segments"));
    assert_eq!([relocate(0xFF0, 8, 0), relocate(u64::MAX, 8, 0)], [outside.clone(), outside]);
}

#[test]
fn damaged_files_never_panic() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut image = vec![0; 1 << 18];
    let mut load = |file: &[u8]| ElfImage::parse(file).and_then(|it| it.write(&mut image, 1 << 20));
    for (module, ..) in modules() {
        let file = elf_of(module);
        assert!((0..file.len()).all(|length| load(&file[..length]).is_err()));
        let refused = (0..3000).filter(|_| {
            let mut damaged = file.to_vec();
            for _ in 0..8 {
                damaged[random.usize(..file.len())] = [0, 0xFF, random.u8(..)][random.usize(..3)];
            }
            load(&damaged).is_err()
        });
        assert!((1..3000).contains(&refused.count()));
    }
}
