//! Modules that must be refused when they are loaded, before any of their code runs.

use yuree_core::{Defect, Error, Runtime};

use crate::assemble;

fn load(module: &[u8]) -> Result<(), Error> {
    Runtime::without_device(&mut vec![0; 1 << 16]).load(module)
}

/// Each source is a function that nothing calls, in a module that is otherwise sound.
#[track_caller]
fn refuses(defect: Defect, functions: &[&str]) {
    let around =
        "globals 8 1; export main(); return; func callee(a: i32, b: i64, c: ref) -> i64; return b";
    assert_eq!(load(&assemble(around)), Ok(()));
    for function in functions {
        let outcome = load(&assemble(&format!("{around}; func unused{function}")));
        assert_eq!(outcome, Err(Error::Malformed(defect)), "{function}");
    }
}

#[test]
fn registers_outside_the_frame() {
    refuses(
        Defect::Register,
        &[
            "(); registers 2 0; %i2 = const.i32 1; return",
            "(); registers 2 0; %i0 = not.i32 %i2; return",
            "(); registers 3 0; %w2 = const.i64 1; return",
            "(); registers 0 1; %r1 = const.ref.zero; return",
            "(); registers 0 1; discard.refs [%r0, %r1]; return",
            "(); registers 2 0; %i0 = switch.i32 %i0, %i0, [%i1, %i2]; return",
            "(); registers 3 0; %w0 = switch.i64 %i0, %w0, [%w2]; return",
            "(); registers 2 0; br next(%i2 = %i0); next:; return",
            "(); registers 2 0; br next(%i0 = %i2); next:; return",
            "(); registers 0 1; br next(%r1 = %r0); next:; return",
            "(); registers 2 0; br_table %i0, next, [next, next(%i2 = %i0)]; next:; return",
            "() -> i32; registers 2 0; return %i2",
            "() -> i64; registers 3 0; return %w2",
            "(); registers 3 1; %w0 = call callee %i0, %w2, %r0; return",
            "(); registers 3 1; %w2 = call callee %i0, %w0, %r0; return",
            "(); registers 2 1; %w0 = call callee %i0, %w0, %r1; return",
            "(a: i32, b: i64); registers 3 0; return",
            "(a: ref); registers 2 0; return",
        ],
    );
}

#[test]
fn registers_of_the_wrong_class() {
    refuses(
        Defect::Register,
        &[
            "(); %i0 = not.i32 %r0; return",
            "(); %r0 = const.i32 1; return",
            "(); %r0 = assign.ref %i0; return",
            "(); %i0 = const.ref.zero; return",
            "(); %w1 = const.i64 1; return",
            "(); br next(%i0 = %r0); next:; return",
            "(); br next(%r0 = %i0); next:; return",
            "() -> ref; return %i0",
            "() -> i32; return %r0",
            "(); x = call callee %r0, 1, null; return",
            "(); x = call callee 1, 1, %i0; return",
            "(); %r0 = call callee 1, 1, null; return",
        ],
    );
}

#[test]
fn branches_that_miss_a_block() {
    refuses(
        Defect::Branch,
        &[
            "(); br 1",
            "(); br 1000",
            "(); br -1",
            "(); cond_br %i0, next, 2; next:; return",
            "(); br_table %i0, next, [next, 2]; next:; return",
            "(); yield 2",
            "(); x = call.yieldable callee 1, 1, null, 2",
            // The constant's first byte looks like the start of a block.
            "(); %i0 = const.i32 0x79; br 2",
        ],
    );
}

#[test]
fn unknown_opcodes() {
    refuses(
        Defect::Opcode,
        &[
            "(); bytes 0x89; return",
            "(); bytes 0xff; return",
            "(); bytes 0xe0, 0x3f; return",
            "(); bytes 0xe1, 0x41; return",
        ],
    );
}

#[test]
fn blocks_without_a_start_or_an_end() {
    refuses(
        Defect::Block,
        &[
            "()",
            "(); x = const.i32 1",
            "(); x = const.i32 1; next:; return",
            "(); br next; next:",
            "(); return; x = const.i32 1; return",
            // A `return` that is cut off before its list of registers.
            "(); bytes 0x5a",
        ],
    );
}

#[test]
fn calls_and_returns_that_miss_their_signature() {
    refuses(
        Defect::Signature,
        &[
            "(); return 1",
            "() -> i32; return",
            "() -> i32; return 1, 2",
            "(); x = call callee 1, 2; return",
            "(); x = call callee 1, 2, null, 3; return",
            "(); call callee 1, 2, null; return",
            "(); x, y = call callee 1, 2, null; return",
            "(); x = call hal.devices.get; return",
            "(); x = call hal.fence.join 0; return",
            "(); call hal.device.queue.execute.indirect null, 0, null, null, null, 0, [null, 0]; return",
        ],
    );
}

#[test]
fn signatures_that_cannot_be_read() {
    let importing = |signature| load(&assemble(&format!("import hal.devices.get {signature}")));
    assert_eq!(importing("0i_r"), Ok(()));
    for signature in ["1i_r", "0x_r", "0Ci_r", "0iD_r", "0CCiDD_r", "0i_r_r"] {
        let outcome = importing(signature);
        assert!(
            matches!(outcome, Err(Error::Malformed(_) | Error::MissingImport { .. })),
            "{signature}: {outcome:?}"
        );
    }
}

#[test]
fn references_to_what_the_module_lacks() {
    refuses(
        Defect::Reference,
        &[
            "(); x = global.load.i32 5; return",
            "(); global.store.i64 4, 1; return",
            "(); x = global.load.i32 -1; return",
            "(); x = global.load.ref 1, !vm.buffer; return",
            "(); x = list.alloc 0, 1; return",
            "(); x = const.ref.rodata 0; return",
            "(); call 3; return",
            "(); call 0x80000000; return",
            "(); x = import.resolved 0x80000000; return",
        ],
    );
}

#[test]
fn every_truncation() {
    let module = assemble(r#"export main() -> ref; return "text""#);
    assert_eq!(load(&module), Ok(()));
    for length in 0..module.len() {
        let outcome = load(&module[..length]);
        assert!(
            matches!(outcome, Err(Error::NotAModule | Error::Malformed(Defect::Truncated))),
            "{length}: {outcome:?}"
        );
    }
}

#[test]
fn f64_needs_its_feature() {
    let outcome = load(&assemble("export main(); x = add.f64 1.0, 2.0; return"));
    let expected =
        if cfg!(feature = "f64") { Ok(()) } else { Err(Error::MissingFeature { feature: "f64" }) };
    assert_eq!(outcome, expected);
}
