//! Wherever memory runs out or a call is given up, nothing is lost and the next call works.

use yuree_conformance::assembler::{assemble, assemble_with};
use yuree_core::{ElementType, Error, Runtime, Step, Tensor, Value};
use yuree_vmla::Engine;

use crate::{ARENA_BYTES, ENGINES, number, with_arena};

/// Every block is a multiple of this, so growing the arena by it passes no allocation over.
const GRAIN: usize = 8;
const SMALL: &str = "export small() -> i32; return 7";

struct Program {
    module: Vec<u8>,
    function: &'static str,
    inputs: Vec<Value<'static>>,
}

/// Between them they make each kind of object, and none keeps anything in a global.
fn programs() -> Vec<Program> {
    let tensor = |shape: &[usize], element: ElementType| {
        let bytes = &[1; 256][..shape.iter().product::<usize>() * element.bits() as usize / 8];
        Value::from(Tensor::from_bytes(shape, element, bytes).unwrap())
    };
    let kernels = assemble(include_str!("../../../fuzz/seeds/kernels.txt"));
    let written =
        |source: &str| assemble_with(&format!("{source}{SMALL}"), &[("kernels", &kernels)]);
    let hal = include_str!("../../../fuzz/seeds/hal.txt")
        .replace("global.store.ref 0, !hal.buffer, input", "")
        .replace(
            "global.load.ref 0, !hal.buffer",
            "call hal.allocator.allocate allocator, -1, 48, 3075, 256",
        );
    let modules =
        include_str!("../../../fuzz/seeds/modules.txt").replace("0x10000010", "0x10000008");
    let floats = |shape| tensor(shape, ElementType::F32);
    let rows = [
        (written(&hal), "transfers", vec![tensor(&[4, 16], ElementType::I32)]),
        (written(&hal), "commands", vec![]),
        (written(&modules), "main", vec![tensor(&[2, 3], ElementType::I8), floats(&[3, 2, 2])]),
        (written(include_str!("../../../fuzz/seeds/vm.txt")), "buffers", vec![3.into()]),
        (include_bytes!("../../fixtures/dynamic.vmfb").into(), "squares", vec![3.into()]),
        (
            include_bytes!("../../../../platform/std/tests/fixtures/gather.vmfb").into(),
            "apply",
            vec![floats(&[64])],
        ),
    ];
    rows.map(|(module, function, inputs)| Program { module, function, inputs }).into()
}

/// An allocation fails when it is the first to reach past the arena's end.
#[test]
fn an_arena_of_each_size_up_to_the_least() {
    let small = assemble(SMALL);
    for (program, engine) in programs().iter().flat_map(|it| ENGINES.map(|engine| (it, engine))) {
        let succeeds_in = |bytes| {
            with_arena(bytes, engine, &[&program.module, &small], |runtime, modules| {
                let outcome = runtime.load(modules[0]);
                assert!(outcome.is_ok() || runtime.memory().used == 0);
                let succeeded = fits(outcome) && attempt(runtime, program);
                runtime.load(modules[1]).unwrap();
                assert_eq!(runtime.call("small", &[]).map(number), Ok(7));
                succeeded
            })
        };
        let peak = with_arena(ARENA_BYTES, engine, &[&program.module], |runtime, modules| {
            runtime.load(modules[0]).unwrap();
            assert!(attempt(runtime, program));
            runtime.memory().peak
        });
        // The first few hundred bytes hold no module at all.
        let least = (512..).step_by(GRAIN).find(|&bytes| bytes > peak || succeeds_in(bytes));
        assert!(least.is_some_and(|it| it > 512 && it <= peak), "{}: {least:?}", program.function);
    }
}

/// The same runtime, squeezed by a buffer that it keeps, fails at each point and then recovers.
#[test]
fn the_call_that_failed_works_once_there_is_room() {
    const ROOM: usize = 12 << 10;
    let source = include_str!("../../../fuzz/seeds/hal.txt").replace("globals 0 1", "globals 0 2")
        + "export hold(bytes: i64)
             global.store.ref 1, !vm.buffer, null
             ballast = buffer.alloc bytes, 0
             global.store.ref 1, !vm.buffer, ballast
             return";
    let kernels = assemble(include_str!("../../../fuzz/seeds/kernels.txt"));
    let module = assemble_with(&source, &[("kernels", &kernels)]);
    let input = Tensor::new(&[4, 16], &[1_i32; 64]).unwrap();
    for engine in ENGINES {
        with_arena(ROOM, engine, &[&module], |runtime, modules| {
            runtime.load(modules[0]).unwrap();
            let work = |runtime: &mut Runtime<'_>| {
                runtime.call("transfers", &[input.into()])?;
                let Value::Bytes(bytes) = runtime.call("commands", &[])?.get(0)? else { panic!() };
                Ok::<_, Error>(bytes.to_vec())
            };
            let (expected, mut failures) = (work(runtime).unwrap(), 0);
            for ballast in (0..ROOM as i64).step_by(GRAIN) {
                if !fits(runtime.call("hold", &[ballast.into()])) {
                    break;
                }
                failures += usize::from(!fits(work(runtime)));
                if runtime.call("hold", &[0_i64.into()]).is_err() {
                    break;
                }
                assert_eq!(work(runtime).as_ref(), Ok(&expected), "after {ballast} bytes");
            }
            assert!(failures > 100, "{failures}");
        });
    }
}

#[test]
fn a_load_or_a_call_can_be_dropped_at_each_pause() {
    for (program, engine) in programs().iter().flat_map(|it| ENGINES.map(|engine| (it, engine))) {
        with_arena(ARENA_BYTES, engine, &[&program.module], |runtime, modules| {
            for pauses in 0.. {
                if ends_within(runtime.start_load(modules[0]).unwrap(), pauses) {
                    break;
                }
                assert!(runtime.module().is_none() && runtime.memory().used == 0);
            }
            assert!(attempt(runtime, program));
            let baseline = runtime.memory().used;
            for pauses in 0.. {
                let call = runtime.start(program.function, &program.inputs).unwrap();
                let has_ended = ends_within(call, pauses);
                assert_eq!(runtime.memory().used, baseline, "{}, {pauses}", program.function);
                if has_ended {
                    break;
                }
            }
        });
    }
}

#[test]
fn a_million_calls_leave_the_arena_as_it_was() {
    let module = include_bytes!("../../fixtures/signatures.vmfb");
    let input = Value::from(Tensor::new(&[4], &[1_i32, 2, 3, 4]).unwrap());
    let calls = std::env::var("YUREE_TEST_CASES").map_or(1_000_000, |it| it.parse().unwrap());
    with_arena(ARENA_BYTES, Engine::Lifted, &[module], |runtime, modules| {
        runtime.load(modules[0]).unwrap();
        let loaded = runtime.memory().used;
        let mut call = || {
            let outputs = runtime.call("ignore_second", &[input, input]).unwrap();
            assert!(outputs.slice::<i32>(0).unwrap() == [2, 4, 6, 8]);
            runtime.memory()
        };
        let first = call();
        assert_eq!(first.used, loaded);
        assert!((0..calls).all(|_| call() == first));
    });
}

/// Whether the call succeeded. Either way, it must give its memory back.
fn attempt(runtime: &mut Runtime<'_>, program: &Program) -> bool {
    let before = runtime.memory().used;
    let succeeded = fits(runtime.call(program.function, &program.inputs));
    // The objects for a device, its allocator and its spare fences are made when first asked for, and stay.
    let kept = runtime.memory().used - before;
    assert!(kept <= 96, "{} kept {kept} bytes", program.function);
    fits(runtime.call(program.function, &program.inputs));
    assert_eq!(runtime.memory().used, before + kept, "{} leaks", program.function);
    succeeded
}

/// Whether there was room. No other error will do.
#[track_caller]
fn fits<T>(outcome: Result<T, Error>) -> bool {
    assert!(matches!(outcome, Ok(_) | Err(Error::OutOfMemory { .. })), "{:?}", outcome.err());
    outcome.is_ok()
}

/// Drops the call unless it ends by then.
fn ends_within(mut call: yuree_core::Call<'_, '_>, pauses: usize) -> bool {
    for _ in 0..pauses {
        match call.run(1).unwrap() {
            Step::Paused(paused) => call = paused,
            Step::Done(_) => return true,
        }
    }
    false
}
