//! Embedded and system libraries, and the modules that they refuse.

use std::ptr::NonNull;
use std::sync::Mutex;

use yuree_core::hal::Device;
use yuree_core::memory::Span;
use yuree_cpu::{Access, Cpu, EmbeddedElf, Error, ExecutableMemory, Import, MappedPages};

use crate::support::{assert_squares, call, host, patch_elf, refusal, with_module};

#[test]
fn one_device_loads_each_kind_in_turn() {
    let modules: [&[u8]; 2] = [fixture!("square"), fixture!("system")];
    let mut device = host();
    for module in modules.repeat(2) {
        with_module(&mut device, module, assert_squares);
    }
}

/// Notes what the system says of each range once it is protected.
struct Watched<'w> {
    pages: MappedPages,
    page_size: usize,
    refused: Option<Access>,
    log: &'w Mutex<Vec<String>>,
}

fn watched(log: &Mutex<Vec<String>>) -> Watched<'_> {
    Watched { pages: MappedPages::default(), page_size: 4096, refused: None, log }
}

fn embedded(memory: Watched<'_>) -> Cpu<'_, EmbeddedElf<Watched<'_>>> {
    // SAFETY: the modules are our own.
    unsafe { Cpu::new(EmbeddedElf::new(memory)) }
}

impl Watched<'_> {
    fn note(&self, address: NonNull<u8>) {
        let protection = region::query(address.as_ptr()).unwrap().protection();
        self.log.lock().unwrap().push(protection.to_string());
    }
}

// SAFETY: the memory is that of `MappedPages`.
unsafe impl ExecutableMemory for Watched<'_> {
    fn page_size(&self) -> usize {
        self.page_size
    }

    fn reserve(&mut self, length: usize, alignment: usize) -> Option<NonNull<u8>> {
        self.pages.reserve(length, alignment).inspect(|&start| self.note(start))
    }

    unsafe fn protect(&mut self, pages: NonNull<[u8]>, access: Access) -> bool {
        // SAFETY: as the caller promises.
        let is_done = self.refused != Some(access) && unsafe { self.pages.protect(pages, access) };
        self.note(pages.cast());
        is_done
    }

    fn release(&mut self) {
        self.log.lock().unwrap().push("release".into());
        self.pages.release();
    }
}

#[test]
fn memory_is_never_writable_and_executable_and_is_given_back() {
    let log = Mutex::default();
    with_module(&mut embedded(watched(&log)), fixture!("square"), |runtime| {
        assert_squares(runtime);
        runtime.unload();
    });
    let log = log.into_inner().unwrap();
    assert!(log.ends_with(&["rw-", "r--", "r-x", "rw-", "release"].map(String::from)), "{log:?}");
}

#[test]
fn memory_that_will_not_do_is_an_error() {
    let log = Mutex::default();
    let cause = |memory| refusal(&mut embedded(memory), fixture!("square")).1;
    let (coarse, refused) = (1 << 16, Some(Access::Execute));
    assert_eq!(cause(Watched { refused, ..watched(&log) }), Some(Error::Protection));
    let too_coarse = Error::PageSize { bytes: coarse };
    assert_eq!(cause(Watched { page_size: coarse, ..watched(&log) }), Some(too_coarse));
}

#[test]
fn other_architectures_are_refused_by_name() {
    let cases: [(&[u8], _); 3] = [
        (fixture!("cortex_m4"), "Cortex-M"),
        (fixture!("aarch64"), "embedded-elf-arm_64"),
        (fixture!("riscv32"), "embedded-elf-riscv_32"),
    ];
    for (module, name) in cases {
        let (message, _) = refusal(&mut host(), module);
        assert!(message.contains(name), "{message}");
    }
    let mislabelled = patch_elf(fixture!("square"), 18, &[183]);
    assert_eq!(refusal(&mut host(), &mislabelled).0, "cpu: the kernels are built for aarch64");
}

#[test]
fn missing_features_are_refused_by_name() {
    let (message, cause) = refusal(&mut host(), fixture!("no_processor"));
    let Some(Error::Features { missing }) = cause else { panic!("{message}") };
    let has_avx512 = is_x86_feature_detected!("avx512f");
    assert_eq!(missing.contains("avx512f"), !has_avx512, "{missing}");
    assert!(!has_avx512 || message.contains("xop"), "{message}");
}

#[test]
fn a_damaged_system_library_gives_the_system_s_reason() {
    let (_, cause) = refusal(&mut host(), &patch_elf(fixture!("system"), 4, &[1]));
    assert!(matches!(&cause, Some(Error::System { reason }) if reason.contains("ELF")), "{cause:?}");
}

#[test]
fn programs_learn_the_features_that_the_standard_library_finds() {
    let has = |name: &str| host().query(Span::constant(b"hal.cpu"), Span::constant(name.as_bytes()));
    macro_rules! compare {
        ($($name:tt)*) => {
            $(assert_eq!(has($name), Some(is_x86_feature_detected!($name).into()), $name);)*
        };
    }
    compare!("sse3" "ssse3" "sse4.1" "sse4.2" "sse4a" "avx" "fma" "f16c" "avx2" "avx512f" "avx512cd"
        "avx512vl" "avx512dq" "avx512bw" "avx512ifma" "avx512vbmi" "avx512vpopcntdq" "avx512vnni"
        "avx512vbmi2" "avx512bitalg" "avx512bf16" "avx512fp16" "popcnt" "movbe" "lzcnt" "tbm" "bmi2"
        "gfni" "avxvnni" "avxifma" "avxvnniint8" "avxvnniint16" "avxneconvert");
    assert_eq!(has("dotprod"), None);
}

#[test]
fn kernels_call_the_embedder_s_imports() {
    use std::ffi::c_void;

    unsafe extern "C" fn root(parameters: *mut c_void, _: *mut c_void, _: *mut c_void) -> i32 {
        // SAFETY: the kernel declares one result and one argument, both `f32`.
        let [result, argument] = unsafe { &mut *parameters.cast::<[f32; 2]>() };
        *result = argument.sqrt();
        if *argument < 0.0 { 33 } else { 0 }
    }
    let imports = [Import { name: "host_root", function: root }];
    // SAFETY: see `root`.
    with_module(&mut unsafe { host().with_imports(&imports) }, fixture!("imports"), |runtime| {
        assert_eq!(call(runtime, "root", &[6.25]), [2.5]);
        let failure = runtime.call("root", &[crate::support::vector(&[-1.0])]).err().unwrap();
        assert_eq!(failure.to_string(), "cpu: kernel `kernel` failed with status 33");
        assert_eq!(call(runtime, "root", &[4.0]), [2.0]);
    });
    assert_eq!(refusal(&mut host(), fixture!("imports")).0, "cpu: the kernels import `host_root`");
}
