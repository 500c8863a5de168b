//! Copying, moving, comparing and casting refs. Every run also checks that nothing leaks.

use yuree_core::Fault;

use crate::{fails, gives};

/// Runs `body` with the only refs to two buffers in `a` and `b`, and expects `x`, `a` and `b`.
#[track_caller]
fn leaves(body: &str, expected: &str) {
    gives(
        &format!(
            r#"export main() -> ref, ref, ref
                 a = buffer.clone "a", 0, 1, 0
                 b = buffer.clone "b", 0, 1, 0
                 x = buffer.clone "x", 0, 1, 0
                 {body}
                 overwrites_freed_memory = buffer.clone "!", 0, 1, 0
                 return x, a, b
               func same(x: ref) -> ref; return x
               func ignore(x: ref); return"#
        ),
        expected,
    );
}

#[test]
fn a_copy_keeps_its_source_and_a_move_clears_it() {
    for body in [
        "x = assign.ref IT",
        "x = cast.any.ref IT, !vm.buffer",
        "x = select.ref 1, !vm.buffer, IT, b",
        "x = select.ref 0, !vm.buffer, b, IT",
        "x = switch.ref 1, !vm.buffer, b, [null, IT]",
        "x = switch.ref 2, !vm.buffer, IT, [null, b]",
        "x = call same IT",
        "br next(x = IT); next:",
    ] {
        leaves(&body.replace("IT", "a"), "<61>, <61>, <62>");
        leaves(&body.replace("IT", "~a"), "<61>, null, <62>");
    }
}

#[test]
fn a_ref_may_be_assigned_to_itself() {
    for body in [
        "a = assign.ref IT",
        "a = select.ref 1, !vm.buffer, IT, b",
        "a = call same IT",
        "br next(a = IT); next:",
    ] {
        leaves(&body.replace("IT", "a"), "<78>, <61>, <62>");
        leaves(&body.replace("IT", "~a"), "<78>, <61>, <62>");
    }
}

#[test]
fn discarding_clears_only_the_named_registers() {
    leaves("discard.refs [a, b]; discard.refs [a, a]", "<78>, null, null");
    leaves("x = assign.ref a; discard.refs [a]", "<61>, null, <62>");
    leaves("x = const.ref.zero", "null, <61>, <62>");
    leaves("call ignore ~a; call ignore b", "<78>, null, <62>");
}

#[test]
fn comparisons_go_by_identity() {
    gives(
        "export main() -> i32, i32, i32, i32, i32, i32, i32
           a = buffer.alloc 1, 0
           alias = assign.ref a
           twin = buffer.alloc 1, 0
           same = cmp.eq.ref a, alias
           twins = cmp.eq.ref a, twin
           nulls = cmp.eq.ref null, %r0
           differ = cmp.ne.ref a, twin
           aliases_differ = cmp.ne.ref a, alias
           present = cmp.nz.ref a
           absent = cmp.nz.ref null
           return same, twins, nulls, differ, aliases_differ, present, absent",
        "1, 0, 1, 1, 0, 1, 0",
    );
}

#[test]
fn a_constant_is_the_same_object_each_time() {
    gives(
        r#"export main() -> i32, i32
             first = const.ref.rodata "a"
             again = const.ref.rodata "a"
             same = cmp.eq.ref first, again
             other = cmp.eq.ref first, "b"
             return same, other"#,
        "1, 0",
    );
}

#[test]
fn null_can_be_cast_to_any_type() {
    leaves("x = cast.any.ref null, !vm.buffer", "null, <61>, <62>");
}

#[test]
fn casts_and_selects_check_the_type() {
    fails(r#"x = cast.any.ref "a", !vm.list<?>"#, Fault::WrongType);
    fails(r#"x = select.ref 1, !vm.list<?>, "a", null"#, Fault::WrongType);
    fails(r#"x = switch.ref 0, !vm.list<?>, null, ["a"]"#, Fault::WrongType);
}
