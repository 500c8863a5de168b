//! Buffers, their parts and their views.

use yuree_core::{Error, Fault, Runtime, Tensor, TensorMut, Tracer};
use yuree_vmla::Vmla;

use crate::common::{ARENA_BYTES, call};
use crate::{fails, gives, module, run};

const I16: u32 = 0x1000_0010;
const F32: u32 = 0x2100_0020;

#[test]
fn loads_and_stores_take_one_to_four_bytes() {
    gives(
        "i32, i32, i32, ref",
        "call hal.buffer.store 0x112233ff, a, 0, 1
         call hal.buffer.store 0x11228844, a, 2, 2
         call hal.buffer.store 0x01020304, a, 4, 4
         byte = call hal.buffer.load a, 0, 1
         pair = call hal.buffer.load a, 2, 2
         word = call hal.buffer.load a, 4, 4
         return byte, pair, word, a",
        &format!("255, {}, {}, <ff00448804030201>", 0x8844, 0x0102_0304),
    );
    fails("x = call hal.buffer.load a, 5, 4", Fault::OutOfBounds);
    fails("x = call hal.buffer.load a, -1, 1", Fault::OutOfBounds);
    fails("x = call hal.buffer.load a, 0, 8", Fault::InvalidArgument);
    fails("call hal.buffer.store 1, a, 8, 1", Fault::OutOfBounds);
    fails("call hal.buffer.store 1, constant, 0, 1", Fault::ReadOnly);
}

#[test]
fn subspans_share_bytes_and_outlive_their_parent() {
    gives(
        "i64, i32, ref",
        "rest = call hal.buffer.subspan b, 2, -1
         part = call hal.buffer.subspan ~rest, 1, 3
         call hal.buffer.store 0xff, part, 1, 1
         seen = call hal.buffer.load ~b, 4, 1
         length = call hal.buffer.length part
         reuses_freed_memory = call hal.allocator.allocate allocator, -1, 48, 3075, 8
         return length, seen, part",
        "3, 255, <33ff35>",
    );
}

#[test]
fn a_subspan_of_a_constant_is_a_copy() {
    gives(
        "i32, i32",
        "before = call hal.buffer.load constant, 2, 1
         part = call hal.buffer.subspan constant, 2, 2; call hal.buffer.store 0xEE, part, 0, 1
         after = call hal.buffer.load constant, 2, 1; change = sub.i32 after, before
         stored = call hal.buffer.load part, 0, 1
         return stored, change",
        "238, 0",
    );
}

#[test]
fn subspans_keep_bounds() {
    for range in ["9, 0", "4, 5", "-1, 2", "1, -2"] {
        fails(&format!("x = call hal.buffer.subspan a, {range}"), Fault::OutOfBounds);
    }
    fails(
        "part = call hal.buffer.subspan a, 2, 2; x = call hal.buffer.load part, 2, 1",
        Fault::OutOfBounds,
    );
}

#[test]
fn import_takes_part_of_a_vm_buffer() {
    gives(
        "ref",
        r#"x = call hal.allocator.import allocator, 0, -1, 48, 3075, "abcd", 1, 2; return x"#,
        "<6263>",
    );
    fails(
        r#"x = call hal.allocator.import allocator, 0, -1, 48, 3075, "abcd", 3, 2"#,
        Fault::OutOfBounds,
    );
}

#[test]
fn assert_checks_the_length() {
    gives("", r#"call hal.buffer.assert a, "name", allocator, 8, 16, 3075; return"#, "");
    fails(r#"call hal.buffer.assert a, "name", allocator, 9, 16, 3075"#, Fault::OutOfBounds);
}

#[test]
fn an_allocation_counts_its_owners() {
    gives(
        "i32, i32, i32, i32",
        "alone = call hal.buffer.allocation.is_terminal a
         call hal.buffer.allocation.preserve a
         shared = call hal.buffer.allocation.is_terminal a
         first = call hal.buffer.allocation.discard a
         last = call hal.buffer.allocation.discard a
         return alone, shared, first, last",
        "1, 0, 0, 1",
    );
}

#[test]
fn a_view_describes_part_of_a_buffer() {
    gives(
        "i32, i32, i32, i64, ref, ref",
        &format!(
            r#"view = call hal.buffer_view.create b, 2, 6, {I16}, 1, [1, 3]
               call hal.buffer_view.assert view, "name", {I16}, 1, [1, 3]
               element = call hal.buffer_view.element_type view
               encoding = call hal.buffer_view.encoding_type view
               rank = call hal.buffer_view.rank view
               dim = call hal.buffer_view.dim view, 1
               bytes = call hal.buffer_view.buffer view
               return element, encoding, rank, dim, bytes, view"#
        ),
        &format!("{I16}, 1, 2, 3, <323334353637>, 1x3xi16<323334353637>"),
    );
}

#[test]
fn views_refuse_what_does_not_fit() {
    let with_view = |body: &str| {
        run(
            "",
            &format!("view = call hal.buffer_view.create b, 0, 8, {I16}, 1, [4]; {body}; return"),
        )
    };
    for (element, shape) in [(F32, "4"), (I16, "5"), (I16, "4, 1"), (I16, "")] {
        let outcome = with_view(&format!(
            r#"call hal.buffer_view.assert view, "name", {element}, 1, [{shape}]"#
        ));
        assert!(matches!(outcome, Err(Error::TensorMismatch { .. })), "{outcome:?}");
    }
    let outcome = with_view("x = call hal.buffer_view.dim view, 1");
    assert!(matches!(outcome, Err(Error::RankTooLow { least: 2, .. })), "{outcome:?}");
    let outcome = with_view(&format!(
        "x = call hal.buffer_view.create b, 0, 8, {I16}, 1, [{}]",
        "1 ".repeat(13)
    ));
    assert!(matches!(outcome, Err(Error::Limit { .. })), "{outcome:?}");
    fails(&format!("x = call hal.buffer_view.create b, 4, 8, {I16}, 1, [4]"), Fault::OutOfBounds);
}

fn with_runtime(source: &str, tracer: &mut Log, test: impl FnOnce(&mut Runtime<'_>)) {
    let (module, mut arena, mut device) = (module(source), vec![0; ARENA_BYTES], Vmla::new());
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.set_tracer(tracer);
    runtime.load(&module).unwrap();
    test(&mut runtime);
}

#[test]
fn a_view_larger_than_its_buffer_cannot_be_read() {
    for shape in ["5", "0x40000000, 0x40000000, 16"] {
        let source = format!(
            "export main() -> ref; PRELUDE; x = call hal.buffer_view.create b, 0, 8, {I16}, 1, [{shape}]; return x"
        );
        with_runtime(&source, &mut Log::default(), |runtime| {
            let outcome = runtime.call("main", &[]).and_then(|outputs| outputs.tensor(0));
            assert!(matches!(outcome, Err(Error::DataLength { .. })), "{outcome:?}");
        });
    }
}

#[test]
fn parts_of_a_borrowed_tensor_never_reach_it_after_the_call() {
    let source = "globals 0 1
        export keep(view: ref)
          whole = call hal.buffer_view.buffer view
          part = call hal.buffer.subspan whole, 1, 3
          part = call hal.buffer.subspan part, 1, 2
          call hal.buffer.store 30, part, 0, 1
          global.store.ref 0, !hal.buffer, part
          return
        export change() -> ref
          part = global.load.ref 0, !hal.buffer
          call hal.buffer.store 40, part, 1, 1
          return part";
    with_runtime(source, &mut Log::default(), |runtime| {
        let mut bytes = [1u8, 2, 3, 4];
        call(runtime, "keep", &[TensorMut::new(&[4], &mut bytes).unwrap().into()], 1).unwrap();
        assert_eq!(bytes, [1, 2, 30, 4]);
        bytes.fill(9);
        assert_eq!(call(runtime, "change", &[], 1).as_deref(), Ok("<1e28>"));
        assert_eq!(bytes, [9; 4]);
    });
}

#[derive(Default)]
struct Log(Vec<String>);

impl Tracer for Log {
    fn trace(&mut self, key: &str, index: usize, tensor: Tensor<'_>) {
        self.0.push(format!("{key} {index} {} {:?}", tensor.shape(), tensor.bytes()));
    }
}

#[test]
fn traced_tensors_reach_the_tracer() {
    let source = format!(
        r#"export main(); PRELUDE
             first = call hal.buffer_view.create b, 0, 4, {I16}, 1, [2, 1]
             second = call hal.buffer_view.create b, 6, 2, {I16}, 1, [1]
             call hal.buffer_view.trace "key", [first, second]
             return"#
    );
    let mut log = Log::default();
    with_runtime(&source, &mut log, |runtime| _ = call(runtime, "main", &[], 1).unwrap());
    assert_eq!(log.0, ["key 0 2x1 [48, 49, 50, 51]", "key 1 1 [54, 55]"]);
}
