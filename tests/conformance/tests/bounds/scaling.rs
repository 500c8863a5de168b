//! Ten times the module or the tensor costs about ten times the memory, fuel and instructions.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use yuree_conformance::assembler::assemble;
use yuree_conformance::skip;
use yuree_core::{Error, Runtime};
use yuree_vmla::{Engine, Vmla};

use crate::{ENGINES, INCREMENT, dispatching, kernel, nest, repeat, with_arena};

const LINEAR: u64 = 12;
/// A small part of the lifter's work on a function is its blocks times its registers, until either
/// reaches its limit. Work that was all quadratic would grow a hundredfold.
const NEARLY_LINEAR: u64 = 25;
const ARENA_BYTES: usize = 32 << 20;
/// The folder of modules for the copy of this program that runs under valgrind.
const COUNTED: &str = "YUREE_TEST_COUNTED";

/// Each way to grow, the most that a tenfold step may cost, and modules at three such steps.
fn series() -> [(&'static str, u64, [Vec<u8>; 3]); 9] {
    let grown =
        |size: usize, make: &dyn Fn(usize) -> Vec<u8>| [1, 10, 100].map(|it| make(it * size));
    let in_kernel = |body: String| dispatching(&kernel(0, &body), 32);
    let short = |label| nest(label, &[8], INCREMENT) + ";";

    let kernels = |count| dispatching(&repeat(count, |it| kernel(it, &short(0))), 32);
    let elements = |count| dispatching(&kernel(0, &nest(0, &[count], INCREMENT)), 4 * count);
    let backwards = |count: usize| {
        let blocks = repeat(count, |it| format!("b{}:; br b{it};", it + 1));
        let last = "b0:; buffer.store.i32 data, 0, word; return";
        in_kernel(short(0) + &format!("br b{count}; {last}; {blocks} end:"))
    };
    let registers = |count| {
        let written = repeat(count, |it| format!("r{it} = const.i32 1; br b{it}; b{it}:;"));
        let read = repeat(count, |it| format!("buffer.store.i32 data, 0, r{it};"));
        in_kernel(written + &short(0) + &read)
    };
    let chain = |count| {
        let link = "next = list.alloc !vm.opaque, 1; list.resize next, 1
            list.set.ref next, 0, list; list = assign.ref ~next";
        main(&format!("list = const.ref.zero; {}", nest(0, &[count], link)))
    };
    let functions = |count| {
        let function = |it| format!("import m.f{it} 0v_v optional; export f{it}(); return;");
        main(&format!("return; {} func last()", repeat(count, function)))
    };
    [
        ("kernels", LINEAR, grown(4, &kernels)),
        ("elements of a tensor", LINEAR, grown(4_000, &elements)),
        ("nests in a kernel", NEARLY_LINEAR, grown(8, &|count| in_kernel(repeat(count, short)))),
        (
            "loops in a nest",
            NEARLY_LINEAR,
            grown(4, &|depth| in_kernel(nest(0, &vec![1; depth], INCREMENT))),
        ),
        (
            "nests in a loop",
            NEARLY_LINEAR,
            grown(8, &|n| in_kernel(nest(n, &[1, 1], &repeat(n, short)))),
        ),
        ("blocks in reverse order", NEARLY_LINEAR, grown(20, &backwards)),
        ("live registers and blocks", NEARLY_LINEAR, grown(20, &registers)),
        ("lists in a chain", LINEAR, grown(50, &chain)),
        ("imports and functions", LINEAR, grown(10, &functions)),
    ]
}

fn main(body: &str) -> Vec<u8> {
    assemble(&format!("export main(); {body}; return"))
}

#[test]
fn memory_and_fuel() {
    for (name, most_growth, modules) in series() {
        for engine in ENGINES {
            // The largest may be past the lifter's limits, where the same work takes more fuel.
            let [small, large] = [&modules[0], &modules[1]].map(|module| {
                with_arena(ARENA_BYTES, engine, &[module], |runtime, modules| {
                    runtime.load(modules[0]).unwrap();
                    runtime.call("main", &[]).unwrap();
                    [runtime.memory().peak as u64, least_fuel(runtime)]
                })
            });
            let is_linear = (0..2).all(|it| large[it] <= most_growth * small[it]);
            assert!(is_linear, "{name} on {engine:?}: bytes and fuel of {small:?}, then {large:?}");
        }
    }
}

/// To within a part in 64.
fn least_fuel(runtime: &mut Runtime<'_>) -> u64 {
    let (mut short, mut enough) = (0_u64, 1 << 26);
    while enough - short > 1.max(enough / 64) {
        let fuel = (short.max(1) * enough).isqrt().max(short + 1);
        match runtime.start("main", &[]).unwrap().finish_within(fuel) {
            Err(Error::OutOfFuel) => short = fuel,
            outcome => enough = outcome.map(|_| fuel).unwrap(),
        }
    }
    enough
}

/// Fuel cannot show work that nobody pays for, but the processor's instructions do.
#[test]
fn instructions() {
    if let Some(folder) = env::var_os(COUNTED) {
        let files =
            (0..).map_while(|index| fs::read(Path::new(&folder).join(format!("{index}"))).ok());
        return files.for_each(|file| counted_run(&file, &mut vec![0; ARENA_BYTES]));
    }
    let (series, folder) = (series(), tempfile::tempdir().unwrap());
    for (index, module) in series.iter().flat_map(|row| &row.2).enumerate() {
        fs::write(folder.path().join(index.to_string()), module).unwrap();
    }
    let valgrind = Command::new("valgrind")
        .args(["--tool=callgrind", "--callgrind-out-file=counts"])
        .args(["--toggle-collect=*counted_run", "--dump-after=bounds::scaling::counted_run"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", "scaling::instructions"])
        .env(COUNTED, folder.path())
        .current_dir(&folder)
        .output();
    let Ok(valgrind) = valgrind else { return skip("counting instructions; install valgrind") };
    assert!(valgrind.status.success(), "{valgrind:?}");

    let count = |dump: usize| -> u64 {
        let text = fs::read_to_string(folder.path().join(format!("counts.{dump}"))).unwrap();
        text.lines().find_map(|line| line.strip_prefix("summary: ")).unwrap().parse().unwrap()
    };
    let mut too_costly = Vec::<&str>::new();
    for (index, (name, most_growth, _)) in series.iter().enumerate() {
        let counts = [1, 2, 3].map(|size| count(3 * index + size));
        println!("instructions for {name}: {counts:?}");
        let is_linear = counts.windows(2).all(|it| it[0] > 0 && it[1] <= most_growth * it[0]);
        too_costly.extend((!is_linear).then_some(*name));
    }
    assert!(too_costly.is_empty(), "{too_costly:?}");
}

#[inline(never)]
fn counted_run(module: &[u8], arena: &mut [u8]) {
    let mut device = Vmla::new().with_engine(Engine::Lifted);
    let mut runtime = Runtime::new(arena, &mut device);
    runtime.load(module).unwrap();
    runtime.call("main", &[]).unwrap();
}
