//! All memory comes from the arena and goes back to it, and a module runs where it lies.

use std::cell::Cell;

use yuree_conformance::assembler::assemble;
use yuree_core::{Error, Runtime, Value};

use crate::model::Model;
use crate::support::{
    ARENA_BYTES, OnFailure, call, dirty_arena, on_each_device, on_each_runtime, tensor, vector,
};

#[test]
fn calls_give_back_all_that_they_took() {
    let four = || vector(&[1; 4]);
    assert_no_leak(fixture!("signatures"), "ignore_second", &[four(), four()]);
    assert_no_leak(fixture!("signatures"), "identity", &[vector(&[1_i16; 3])]);
    assert_no_leak(fixture!("signatures"), "constant", &[]);
    assert_no_leak(fixture!("dynamic"), "squares", &[5.into()]);
    assert_no_leak(fixture!("control_flow"), "collatz", &[tensor(&[], &[6])]);
    assert_no_leak(fixture!("async_external"), "square", &[vector(&[1.0_f32; 4])]);
}

#[test]
fn replacing_a_global_frees_its_old_value() {
    for function in ["add_to_total", "keep", "keep_view"] {
        on_each_runtime(fixture!("state"), |runtime| {
            runtime.call(function, &[vector(&[1; 4])]).unwrap();
            // The new value may land in a block that is a little larger than the old one.
            let limit = runtime.memory().used + 64;
            for _ in 0..1_000 {
                runtime.call(function, &[vector(&[1; 4])]).unwrap();
                assert!(runtime.memory().used <= limit, "{function}");
            }
        });
    }
}

/// The load leaves two holes of one size class. Each call takes the first that fits for a small
/// buffer, and needs the larger one for its next.
#[test]
fn every_call_needs_the_arena_that_the_first_did() {
    for (first, second) in [(600, 900), (900, 600)] {
        let module = assemble(&format!(
            "globals 0 2
             export __init()
               a = buffer.alloc {first}, 1; fence = buffer.alloc 2000, 1; global.store.ref 0, vm.buffer, fence
               b = buffer.alloc {second}, 1; fence = buffer.alloc 2000, 1; global.store.ref 1, vm.buffer, fence
               return
             export main()
               small = buffer.alloc 520, 1; large = buffer.alloc 850, 1; last = buffer.alloc 5000, 1
               discard.refs [large]; discard.refs [small]
               return
             export reversed()
               small = buffer.alloc 520, 1; large = buffer.alloc 850, 1
               discard.refs [small]; discard.refs [large]
               return"
        ));
        let mut arena = dirty_arena(ARENA_BYTES);
        let mut runtime = Runtime::without_device(&mut arena);
        runtime.load(&module).unwrap();
        runtime.call("main", &[]).unwrap();
        let peak = runtime.memory().peak;
        for function in ["main", "main", "reversed", "main", "reversed", "reversed", "main"] {
            runtime.call(function, &[]).unwrap();
            assert_eq!(runtime.memory().peak, peak, "{first}, {second}");
        }
    }
}

#[test]
fn a_fault_in_a_kernel_leaks_nothing() {
    on_each_runtime(fixture!("arithmetic"), |runtime| {
        let baseline = runtime.memory().used;
        assert!(runtime.call("divide", &[vector(&[1; 9]), vector(&[0; 9])]).is_err());
        assert_eq!(runtime.memory().used, baseline);
    });
}

#[test]
fn unloading_gives_back_all_that_loading_took() {
    on_each_device(|device| {
        let mut arena = dirty_arena(ARENA_BYTES);
        let mut runtime = Runtime::new(&mut arena, device);
        let baseline = runtime.memory().used;
        runtime.load(fixture!("state")).unwrap();
        runtime.call("keep_view", &[vector(&[1; 4])]).unwrap();
        assert!(runtime.memory().used > baseline);
        runtime.unload();
        assert_eq!(runtime.memory().used, baseline);
    });
}

#[test]
fn a_block_larger_than_the_arena_is_an_error() {
    on_each_runtime(fixture!("dynamic"), |runtime| {
        let baseline = runtime.memory().used;
        let error = runtime.call("repeat", &[7.into(), 1_000_000.into()]).unwrap_err();
        let Error::OutOfMemory { wanted, free } = error else {
            panic!("{error:?}");
        };
        assert!(wanted >= 4_000_000 && (1..ARENA_BYTES).contains(&(free as usize)), "{error:?}");
        let message = error.to_string();
        assert!(message.contains(&wanted.to_string()), "{message}");
        assert!(message.contains(&free.to_string()), "{message}");

        assert_eq!(runtime.memory().used, baseline);
        assert_eq!(call::<i32>(runtime, "repeat", &[7.into(), 3.into()]), [7, 7, 7]);
    });
}

/// Growing the arena in small steps makes each allocation in turn the one that fails.
#[test]
fn an_arena_of_any_size_gives_the_answer_or_says_that_it_is_full() {
    let model = Model::digits();
    let failed_calls = Cell::new(0);
    on_each_device(|device| {
        let mut answers = 0;
        for size in (0..ARENA_BYTES).step_by(29) {
            let _note = OnFailure(&format!("an arena of {size} bytes"));
            let mut arena = dirty_arena(size);
            let mut runtime = Runtime::new(&mut arena, device);
            let empty = runtime.memory().used;
            if let Err(error) = runtime.load(&model.module) {
                assert!(matches!(error, Error::OutOfMemory { .. }), "{error:?}");
                assert_eq!(runtime.memory().used, empty);
                continue;
            }
            let loaded = runtime.memory().used;
            match runtime.call(model.function, &model.inputs()) {
                Ok(outputs) => {
                    model.assert_right(outputs);
                    answers += 1;
                }
                Err(Error::OutOfMemory { .. }) => failed_calls.set(failed_calls.get() + 1),
                Err(error) => panic!("{error:?}"),
            }
            assert_eq!(runtime.memory().used, loaded);
            if answers == 100 {
                return;
            }
        }
        panic!("no arena was large enough");
    });
    assert!(failed_calls.get() > 0, "no arena ran out during a call");
}

#[test]
fn a_module_and_its_arena_may_lie_at_any_offset() {
    let model = Model::digits();
    on_each_device(|device| {
        let mut flash = vec![0; model.module.len() + 63];
        let mut arena = dirty_arena(ARENA_BYTES);
        for offset in 0..64 {
            let _note = OnFailure(&format!("offset {offset}"));
            let module = &mut flash[offset..][..model.module.len()];
            module.copy_from_slice(&model.module);
            let mut runtime = Runtime::new(&mut arena[offset * 7..], device);
            runtime.load(module).unwrap();
            model.assert_right(runtime.call(model.function, &model.inputs()).unwrap());
        }
    });
}

#[test]
fn a_constant_result_can_be_read_from_a_module_at_any_offset() {
    on_each_device(|device| {
        let mut arena = dirty_arena(ARENA_BYTES);
        for offset in 0..8 {
            let flash = [&[0; 8][..offset], fixture!("signatures")].concat();
            let mut runtime = Runtime::new(&mut arena, device);
            runtime.load(&flash[offset..]).unwrap();
            assert_eq!(call::<i64>(&mut runtime, "constant", &[]), [1, -2, 3, 5_000_000_000]);
        }
    });
}

fn assert_no_leak(module: &'static [u8], function: &str, inputs: &[Value<'_>]) {
    on_each_runtime(module, |runtime| {
        let baseline = runtime.memory().used;
        for _ in 0..1_000 {
            runtime.call(function, inputs).unwrap();
            assert_eq!(runtime.memory().used, baseline, "{function}");
        }
    });
}
