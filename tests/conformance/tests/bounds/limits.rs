//! Each stated limit can be reached, and one more is refused.

use std::fmt::Debug;

use yuree_conformance::assembler::{assemble, assemble_with};
use yuree_core::{Defect, Error, Fault, Module, Runtime, limits};
use yuree_vmla::Engine;

use crate::{ARENA_BYTES, INCREMENT, dispatching, kernel, nest, repeat, run, with_arena};

#[test]
fn dimensions() {
    stops_at(limits::RANK, "dimensions in a tensor", |rank| {
        with_buffer(&format!(
            "view = call hal.buffer_view.create data, 0, 4, 0x10000020, 1, [{}]",
            "1 ".repeat(rank)
        ))
    });
    stops_at(u32::MAX as usize, "elements in a dimension", |size| {
        with_buffer(&format!("view = call hal.buffer_view.create data, 0, 0, 8, 1, [0, {size}]"))
    });
}

#[test]
fn bindings() {
    let kernels = assemble(&format!("export k({}); return", crate::KERNEL_ARGUMENTS));
    stops_at(limits::DISPATCH_BINDINGS, "bindings in a dispatch", |count| {
        let source = main_with_buffer(&format!(
            r#"executable = call hal.executable.create device, -1, "vmvx-bytecode-fb", $kernels, null
            commands = call hal.command_buffer.create device, 0, 3, -1, 0
            call hal.command_buffer.dispatch commands, executable, 0, 1, 1, 1, 0, [], [{}]
            call hal.command_buffer.finalize commands
            call hal.device.queue.execute device, -1, null, null, commands, 0"#,
            "0 0 data 0 4, ".repeat(count)
        ));
        run(&assemble_with(&source, &[("kernels", &kernels)]))
    });
}

#[test]
fn joined_fences() {
    stops_at(limits::JOINED_FENCES, "fences in a join", |count| {
        let fences = "fence ".repeat(count);
        with_buffer(&format!(
            "fence = call hal.fence.create device, 0; all = call hal.fence.join 0, [{fences}]"
        ))
    });
}

#[test]
fn list_elements_and_ref_globals() {
    let in_large_arena = |source: String| {
        let (module, mut arena) = (assemble(&source), vec![0; 64 << 20]);
        let mut runtime = Runtime::without_device(&mut arena);
        runtime.load(&module)?;
        runtime.call("main", &[]).map(drop)
    };
    stops_at(limits::LIST_LENGTH as usize, "list elements", |length| {
        in_large_arena(format!(
            "export main(); l = list.alloc i8, 0; list.resize l, {length}; return"
        ))
    });
    stops_at(limits::REF_GLOBALS as usize, "ref globals", |count| {
        in_large_arena(format!("globals 0 {count}; export main(); return"))
    });
}

#[test]
fn nested_calls_in_a_kernel() {
    stops_at(limits::CALL_DEPTH as usize, "nested calls", |depth| {
        let recursion = "func descend(n: i32); n = sub.i32 n, 1; cond_br n, deeper, done
            deeper:; call descend n; return; done:; return";
        run(&dispatching(&(kernel(0, &format!("call descend {}", depth - 1)) + recursion), 4))
    });
}

#[test]
fn linked_modules_and_their_imports() {
    let link = |modules: &[&[u8]]| {
        with_arena(ARENA_BYTES, Engine::Lifted, modules, |runtime, modules| {
            modules.iter().try_for_each(|module| runtime.link(module))
        })
    };
    let library = assemble("export f(); return");
    stops_at(limits::MODULES, "linked modules", |count| link(&vec![&library[..]; count]));
    stops_at(limits::LINKED_IMPORTS, "imports in a linked module", |count| {
        link(&[&library, &assemble(&"import module.f 0v_v\n".repeat(count))])
    });
}

#[test]
fn names_signatures_and_attributes() {
    let check = |most: usize, defect: Defect, source: &dyn Fn(usize) -> String| {
        let parse = |count| Module::parse(&assemble(&source(count))).err();
        assert_eq!([parse(most), parse(most + 1)], [None, Some(defect.into())]);
        assert!(defect.to_string().contains("too long"));
    };
    check(limits::NAME_LENGTH, Defect::Table, &|it| format!("export {}(); return", "f".repeat(it)));
    check(limits::ATTRIBUTES, Defect::Table, &|count| {
        format!("export f() attributes({}); return", "key = \"value\" ".repeat(count))
    });
    // The `_` between the arguments and the results counts too.
    check(limits::SIGNATURE_LENGTH, Defect::Signature, &|length| {
        format!("export f({}) -> i32; return 0", repeat(length - 2, |it| format!("a{it}: i32 ")))
    });
}

#[test]
fn the_last_register_of_each_bank_works() {
    let source = "export main() -> i32; registers 65535 65535
        %w0 = const.i64 7
        %r16383 = buffer.alloc %w0, %i0
        %w32766 = buffer.length %r16383
        %i32767 = trunc.i64.i32 %w32766
        return %i32767";
    assert_eq!(run(&assemble(source)), Ok(7));
}

/// So modules nest one deep, and no deeper.
#[test]
fn kernels_cannot_load_kernels_or_reach_the_host() {
    for import in ["hal.executable.create 0rIrrr_r", "hal_loader.executable.load 0rrr_r"] {
        let outcome = run(&dispatching(&format!("import {import}\n{}", kernel(0, "")), 4));
        assert!(matches!(outcome, Err(Error::MissingImport { .. })), "{outcome:?}");
    }
}

#[test]
fn a_program_cannot_write_its_own_kernels() {
    let kernels = assemble("export f(); return");
    let source = main_with_buffer(&format!(
        r#"copy = buffer.clone $kernels, 0, {}, 0
        executable = call hal.executable.create device, -1, "vmvx-bytecode-fb", copy, null"#,
        kernels.len()
    ));
    let outcome = run(&assemble_with(&source, &[("kernels", &kernels)]));
    assert_eq!(outcome, Err(Fault::InvalidArgument.into()));
}

#[test]
fn a_nest_past_the_limits_of_the_lifter_is_interpreted() {
    let add = "word = add.i32 word, 1;".repeat(5_000);
    let cases = [
        (nest(0, &[&[3, 2, 2][..], &[1; 40]].concat(), INCREMENT), 4),
        (nest(0, &[3], &INCREMENT.replace("word = add.i32 word, 1;", &add)), 5_000),
        (nest(0, &[3], &format!("{INCREMENT};").repeat(300)), 300),
    ];
    for (body, expected) in cases {
        assert_eq!(run(&dispatching(&kernel(0, &body), 12)), Ok(expected));
    }
}

#[track_caller]
fn stops_at<T: Debug>(
    most: usize,
    what: &'static str,
    attempt: impl Fn(usize) -> Result<T, Error>,
) {
    attempt(most).unwrap();
    assert_eq!(attempt(most + 1).unwrap_err(), Error::Limit { what, most });
}

fn with_buffer(body: &str) -> Result<i32, Error> {
    run(&assemble(&main_with_buffer(body)))
}

fn main_with_buffer(body: &str) -> String {
    format!(
        "export main() -> i32
          device = call hal.devices.get 0
          allocator = call hal.device.allocator device
          data = call hal.allocator.allocate allocator, -1, 48, 3075, 4
          {body}
          return 0"
    )
}
