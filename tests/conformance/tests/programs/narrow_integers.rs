//! Kernels that the compiler made to misread narrow integers are refused, and no others.

use yuree_conformance::assembler::assemble_with;
use yuree_core::{Error, Runtime};
use yuree_vmla::Vmla;

use crate::support::{ARENA_BYTES, call, dirty_arena, on_each_runtime, vector};

fn load(module: &[u8]) -> Result<(), Error> {
    let (mut arena, mut device) = (dirty_arena(ARENA_BYTES), Vmla::new());
    Runtime::new(&mut arena, &mut device).load(module)
}

/// Loads a kernel in which `a` and `b` are loaded bytes, `h` a loaded `i16` and `w` a loaded word.
/// The list makes it name the type `i32`, as the compiler's kernels do.
pub fn load_kernel(body: &str) -> Result<(), Error> {
    load_with_prologue("list = list.alloc i32, 0", body)
}

fn load_with_prologue(prologue: &str, body: &str) -> Result<(), Error> {
    let kernels = format!(
        "export kernel(data: ref, count: i32); {prologue}
         a = buffer.load.i8.s data, 0; b = buffer.load.i8.s data, 1
         h = buffer.load.i16.s data, 1; w = buffer.load.i32 data, 1
         {body}; return"
    );
    let program = r#"export __init()
        device = call hal.devices.get 0
        kernels = call hal.executable.create device, 0, "vmvx-bytecode-fb", $kernels, null
        return"#;
    load(&assemble_with(program, &[("kernels", &assemble_with(&kernels, &[]))]))
}

#[test]
fn the_compilers_faulty_kernels_are_refused_with_the_way_out() {
    for module in [
        &fixture!("misread_sign")[..],
        fixture!("misread_sign_inline"),
        fixture!("misread_quotient"),
    ] {
        let error = load(module).unwrap_err();
        assert_eq!(error, Error::NarrowIntegers);
        assert!(error.to_string().contains("`yuree compile`"));
    }
}

#[test]
fn the_compilers_sound_quotients_give_the_right_values() {
    on_each_runtime(fixture!("quotients"), |runtime| {
        let inputs = [vector(&[-128i8, 127, -7, 100]), vector(&[3i8, -1, -2, 7])];
        assert_eq!(call::<i8>(runtime, "rectify", &inputs), [0, 0, 3, 14]);
        assert_eq!(call::<i8>(runtime, "round_down", &inputs), [-128, 127, -7, 98]);
    });
}

#[test]
fn each_producer_and_reader_that_disagree_are_found() {
    for body in [
        "x = trunc.i32.i8 w; y = min.i32.s x, 72",
        "x = trunc.i32.i16 w; y = shr.i32.s x, 1",
        "x = trunc.i32.i8 w; y = ext.i32.i64.s x",
        "x = trunc.i32.i8 w; y = cmp.eq.i32 x, a",
        "x = trunc.i32.i8 w; y = cmp.lt.i32.u x, -56",
        "x = max.i32.s w, -128; x = min.i32.s x, 127; x = trunc.i32.i8 x; y = abs.i32 x",
        "f = buffer.load.f32 data, 1; f = max.f32 f, -128.0; f = min.f32 f, 127.0
         x = cast.f32.si32 f; x = trunc.i32.i8 x; y = max.i32.s x, 0",
        "y = shr.i32.u a, 4",
        "y = div.i32.u h, 7",
        "x = div.i32.u a, 3; y = min.i32.s x, 100",
        "x = fma.i32 a, b, a; y = max.i32.s x, 0",
        "x = and.i32 a, b; y = shr.i32.u x, 1",
        "x = abs.i32 a; y = max.i32.s x, 5",
        "x = trunc.i32.i8 w; x = select.i32 count, x, 5; y = max.i32.s x, 0",
        "y = rem.i32.u a, b",
        "y = ctlz.i32 a",
        "i = ext.i32.i64.u a; i = min.i64.s i, 255",
        "x = add.i32 a, b; y = max.i32.s x, 0",
        "x = sub.i32 a, 1; y = cmp.lt.i32.s x, b",
        "x = mul.i32 h, 3; y = div.i32.s x, 2",
        "x = shl.i32 a, 1; y = cmp.nz.i32 x",
        "x = xor.i32 a, -128; y = shr.i32.u x, 1",
        "x = select.i32 count, a, b; y = shr.i32.u x, 1",
        "br head; head:; cond_br count, body, done; body:; y = shr.i32.u a, 1; br head; done:",
        "x = div.i32.s h, 3; y = shr.i32.u x, 1",
        "x = div.i32.s w, 3; x = trunc.i32.i8 x; y = max.i32.s x, 0",
        "x = rem.i32.s a, b; t = trunc.i32.i8 w; y = cmp.eq.i32 x, t",
        "x = buffer.load.i64 data, 1; x = shr.i64.s x, 3; x = trunc.i64.i32 x
         x = trunc.i32.i16 x; y = max.i32.s x, 0",
        "c = cmp.lt.i32.s b, 0; x = select.i32 c, 5, a; y = shr.i32.u x, 1",
        "c = cmp.lt.i32.s a, 0; cond_br c, one, other
         one:; br done; other:; y = shr.i32.u b, 1; br done; done:",
        // A sum that a loop carries, and a loop's counter.
        "sum = const.i32 0; br head; head:; cond_br count, body, done
         body:; a = buffer.load.i8.s data, 0; sum = add.i32 sum, a; br head
         done:; y = max.i32.s sum, 0",
        "i = const.i32 0; br head; head:; c = cmp.lt.i32.s i, 129; cond_br c, body, done
         body:; x = trunc.i32.i8 i; y = max.i32.s x, 0; i = add.i32 i, 1; br head; done:",
    ] {
        assert_eq!(load_kernel(body), Err(Error::NarrowIntegers), "{body}");
        assert_eq!(load_with_prologue("", body), Ok(()), "assembled: {body}");
    }
}

#[test]
fn kernels_that_are_right_for_every_value_load() {
    for body in [
        "y = max.i32.s a, b; y = div.i32.s y, b; y = shr.i32.s y, b",
        "y = max.i32.u a, b; y = cmp.lt.i32.u y, -56",
        "x = add.i32 a, b; x = mul.i32 x, x; buffer.store.i8 data, 0, x",
        "x = add.i32 a, b; x = ext.i8.i32.s x; y = max.i32.s x, 0",
        "x = ext.i8.i32.u a; y = shr.i32.u x, 4",
        "x = max.i32.s a, 0; y = shr.i32.u x, 4",
        "x = shr.i32.s a, 1; x = add.i32 x, 3; y = max.i32.s x, 0",
        "x = trunc.i32.i8 w; y = shr.i32.u x, 4; y = min.i32.s y, 9",
        "x = max.i32.s w, 0; x = min.i32.s x, 127; x = trunc.i32.i8 x; y = min.i32.s x, 72",
        "x = and.i32 w, 63; x = trunc.i32.i8 x; y = min.i32.s x, 9",
        // The extended sign adds a multiple of 256 to these quotients, and nothing to the remainder.
        "y = div.i32.u a, 5; y = div.i32.u h, 255; y = rem.i32.u a, 7",
        "c = cmp.lt.i32.s a, 0; x = select.i32 c, 0, a; y = shr.i32.u x, 1",
        "x = trunc.i32.i8 count; y = cmp.eq.i32 x, a",
        "i = const.i32 0; br head; head:; c = cmp.lt.i32.s i, 128; cond_br c, body, done
         body:; x = trunc.i32.i8 i; y = max.i32.s x, 0; i = add.i32 i, 1; br head; done:",
        "x = div.i32.s a, 3; x = mul.i32 x, 3; x = sub.i32 a, x; y = max.i32.s x, 0",
        "c = cmp.lt.i32.s a, 0; cond_br c, one, other
         one:; br done; other:; y = shr.i32.u a, 1; br done; done:",
        // An `i4` is widened by shifting.
        "x = shr.i32.s a, count; x = and.i32 x, 15; x = shl.i32 x, 28; y = shr.i32.s x, 28",
        "x = and.i32 a, 15; x = shl.i32 x, 28; y = shr.i32.s x, 28",
        "i = ext.i32.i64.u a; i = min.i64.s i, 9",
        // One register has different values on two paths.
        "x = add.i32 w, 0; cond_br count, one, other
         one:; x = trunc.i32.i8 w; br done; other:; y = max.i32.s x, 0; br done; done:",
    ] {
        assert_eq!(load_kernel(body), Ok(()), "{body}");
    }
}
