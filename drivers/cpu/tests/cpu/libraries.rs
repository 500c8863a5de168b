//! Static libraries, laid out here word by word from the ABI's offsets, in both versions.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicU8, Ordering};

use yuree_conformance::assembler::assemble_with;
use yuree_core::{Error, Runtime, Value, Workers};
use yuree_cpu::{Cpu, Query, StaticLibraries, WORKGROUP_FUEL};

use crate::support::{arena, finish_in_slices, pool};

const LIBRARIES: &[Query] = &[query::<5>, query::<6>];
const LOCAL_MEMORY: usize = 2 * 4096;

type Kernel = unsafe extern "C" fn(*const u8, *const u8, *const u8) -> i32;

unsafe extern "C" fn query<const VERSION: u32>(version: u32, _: *const c_void) -> *const c_void {
    let leak = |words: Vec<usize>| words.leak().as_ptr().expose_provenance();
    let text = |text: &'static CStr| text.as_ptr().expose_provenance();
    let kernels: [Kernel; 2] = [fail, mark];
    let functions = leak(kernels.map(|kernel| kernel as usize).to_vec());
    let names = leak(vec![text(c"fail"), text(c"mark")]);
    // `mark` needs two pages of local memory, one constant and one binding.
    let mut attributes = vec![0; 18];
    attributes[9] = 2 | 1 << 16 | 1 << 24;

    let header = leak(vec![VERSION as usize, text(if VERSION == 5 { c"five" } else { c"six" }), 0]);
    let mut table = vec![header, 1, leak(vec![text(c"?optional")]), 2, functions, leak(attributes)];
    table.resize(16, 0);
    let (names_at, constants_at) = if VERSION == 5 { (6, 10) } else { (8, 13) };
    (table[names_at], table[constants_at]) = (names, 1);
    std::ptr::with_exposed_provenance(if version == VERSION { leak(table) } else { 0 })
}

unsafe extern "C" fn fail(_: *const u8, _: *const u8, _: *const u8) -> i32 {
    7
}

/// Adds both constants to the workgroup's own byte. It fails if anything else is not as promised.
unsafe extern "C" fn mark(environment: *const u8, dispatch: *const u8, workgroup: *const u8) -> i32 {
    // SAFETY: the offsets are the ABI's, and the test gives a byte for each workgroup.
    unsafe {
        let word = |base: *const u8, at: usize| *base.add(at).cast::<u32>() as usize;
        let pointer = |base: *const u8, at: usize| *base.add(at).cast::<*mut u8>();
        let (x, y, z) = (word(workgroup, 0), word(workgroup, 4), word(workgroup, 8) & 0xFFFF);
        let index = (z * word(dispatch, 16) + y) * word(dispatch, 12) + x;

        let local = pointer(workgroup, 16);
        local.write_bytes(index as u8, LOCAL_MEMORY);
        std::thread::yield_now();
        let has_avx2 = word(environment, 32) >> 15 & 1 != 0;
        let is_right = word(workgroup, 24) >= LOCAL_MEMORY
            && [0, LOCAL_MEMORY - 1].map(|at| local.add(at).read_volatile()) == [index as u8; 2]
            && pointer(pointer(environment, 16), 0).is_null()
            && has_avx2 == is_x86_feature_detected!("avx2")
            && index < word(pointer(dispatch, 40), 0);
        if is_right {
            let amount = word(pointer(environment, 0), 0) + word(pointer(dispatch, 24), 0);
            let visits = AtomicU8::from_ptr(pointer(pointer(dispatch, 32), 0).add(index));
            visits.fetch_add(amount as u8, Ordering::Relaxed);
        }
        i32::from(!is_right)
    }
}

struct Case<'c> {
    library: &'c str,
    executable_constants: &'c [u8],
    kernel: &'c str,
    grid: [u32; 3],
    arguments: &'c str,
    workers: Option<&'c dyn Workers>,
    fuel: u64,
}

const MARK: Case = Case {
    library: "six",
    executable_constants: &[40, 0, 0, 0],
    kernel: "mark",
    grid: [5, 4, 3],
    arguments: "[2], [visits, 0, 60]",
    workers: None,
    fuel: u64::MAX,
};

impl Case<'_> {
    /// The 60 bytes that the kernel marks, and how often the call paused.
    fn run(&self) -> Result<(Vec<u8>, u32), Error> {
        let Self { library, kernel, grid: [x, y, z], arguments, .. } = self;
        let source = format!(
            r#"import hal_loader.executable.load 0rrr_r
            import hal_loader.executable.lookup.function 0rr_I
            import hal_loader.executable.dispatch 0rIiiiCiDCrIID_v
            import hal_inline.buffer.allocate 0iI_rr
            export main() -> ref
              library = call hal_loader.executable.load "static", "{library}", $constants
              kernel = call hal_loader.executable.lookup.function library, "{kernel}"
              buffer, visits = call hal_inline.buffer.allocate 64, 60
              call hal_loader.executable.dispatch library, kernel, {x}, {y}, {z}, {arguments}
              return visits"#
        );
        let module = assemble_with(&source, &[("constants", self.executable_constants)]);
        // SAFETY: the libraries are those above.
        let mut device = unsafe { Cpu::new(StaticLibraries::new(LIBRARIES)) };
        if let Some(workers) = self.workers {
            device = device.with_workers(workers);
        }
        let mut arena = arena();
        let mut runtime = Runtime::new(&mut arena, &mut device);
        runtime.load(&module)?;
        runtime.call("main", &[])?;
        // A dispatch that was abandoned must leave no trace in the next.
        drop(runtime.start("main", &[])?.run(5 * u64::from(WORKGROUP_FUEL))?);
        let (outputs, pauses) = finish_in_slices(runtime.start("main", &[])?, self.fuel);
        let Value::Bytes(visits) = outputs.get(0)? else { panic!("not bytes") };
        Ok((visits.to_vec(), pauses))
    }

    fn failure(&self) -> String {
        self.run().unwrap_err().to_string()
    }
}

#[test]
fn each_workgroup_runs_once_in_each_version() {
    let threads = pool(3);
    for library in ["five", "six"] {
        for workers in [None, Some(&threads as &dyn Workers)] {
            for grid in [[5, 4, 3], [60, 1, 1], [1, 60, 1], [1, 1, 60]] {
                assert_eq!(Case { library, workers, grid, ..MARK }.run(), Ok((vec![42; 60], 0)));
            }
        }
    }
}

#[test]
fn an_empty_grid_runs_nothing() {
    for grid in [[0, 4, 3], [5, 0, 3], [i32::MAX as u32, 9, 0]] {
        assert_eq!(Case { grid, ..MARK }.run(), Ok((vec![0; 60], 0)));
    }
}

#[test]
fn a_call_pauses_between_workgroups() {
    let threads = pool(2);
    for workers in [None, Some(&threads as &dyn Workers)] {
        for each in [1, 7, 59] {
            let fuel = u64::from(each * WORKGROUP_FUEL);
            let (visits, pauses) = Case { fuel, workers, ..MARK }.run().unwrap();
            assert_eq!(visits, [42; 60]);
            assert!((59 / each..=59 / each + 3).contains(&pauses), "{pauses} with {fuel}");
        }
        assert_eq!(Case { fuel: 1, workers, ..MARK }.run().unwrap().0, [42; 60]);
    }
}

#[test]
fn mismatches_are_named() {
    let threads = pool(2);
    let cases = [
        (Case { library: "seven", ..MARK }, "the library `seven` is not linked"),
        (Case { executable_constants: &[0; 8], ..MARK }, "take 1 executable constants, but got 2"),
        (Case { arguments: "[2], []", ..MARK }, "kernel `mark` got too few bindings"),
        (Case { arguments: "[], [visits, 0, 60]", library: "five", ..MARK }, "got too few"),
        (Case { grid: [1, 1, 65_536], ..MARK }, "1x1x65536 workgroups"),
        (Case { grid: [65_536, 65_536, 1], ..MARK }, "65536x65536x1 workgroups"),
        (Case { kernel: "fail", ..MARK }, "kernel `fail` failed with status 7"),
        (Case { kernel: "fail", workers: Some(&threads), ..MARK }, "failed with status 7"),
    ];
    for (case, words) in cases {
        assert!(case.failure().contains(words), "{}", case.failure());
    }
}
