//! Typed, variant and nested lists.

use yuree_core::{Error, Fault};

use crate::common::run;
use crate::{assemble, fails, gives, number_types, zero};

#[test]
fn typed_lists_hold_their_numbers() {
    for (ty, first, second) in number_types() {
        gives(
            &format!(
                "export main() -> i32, i32, {ty}, ref
                   list = list.alloc {ty}, 2
                   empty = list.size list
                   list.resize list, 3
                   list.set.{ty} list, 0, {first}
                   list.set.{ty} list, 2, {second}
                   size = list.size list
                   last = list.get.{ty} list, 2
                   return empty, size, last, list"
            ),
            &format!("0, 3, {second}, [{first}, {}, {second}]", zero(ty)),
        );
    }
}

#[test]
fn narrow_lists_truncate_and_extend_with_the_sign() {
    for (ty, expected) in [("i8", "-128"), ("i16", "-32384")] {
        gives(
            &format!(
                "export main() -> i32, i32
                   list = list.alloc {ty}, 0
                   list.resize list, 2
                   list.set.i32 list, 0, 0x18180
                   stored = list.get.i32 list, 0
                   next = list.get.i32 list, 1
                   return stored, next"
            ),
            &format!("{expected}, 0"),
        );
    }
}

#[test]
fn growing_keeps_elements_and_shrinking_forgets_them() {
    gives(
        "export main() -> i32, i32, i32
           list = list.alloc i32, 1
           list.resize list, 2
           list.set.i32 list, 0, 5
           list.set.i32 list, 1, 6
           list.reserve list, 500
           list.reserve list, 1
           size = list.size list
           list.resize list, 1
           list.resize list, 5000
           kept = list.get.i32 list, 0
           forgotten = list.get.i32 list, 1
           return size, kept, forgotten",
        "2, 5, 0",
    );
}

#[test]
fn a_variant_list_holds_anything_in_any_slot() {
    gives(
        r#"export main() -> i64, ref, ref
             list = list.alloc !vm.opaque, 0
             list.resize list, 4
             replaced = buffer.alloc 100, 0
             list.set.ref list, 0, ~replaced
             list.set.i32 list, 0, -1
             list.set.i64 list, 1, 0x100000002
             list.set.f32 list, 2, 0.5
             list.set.i32 list, 3, 7
             list.set.ref list, 3, "a"
             wide = list.get.i64 list, 1
             text = list.get.ref list, 3, !vm.buffer
             return wide, text, list"#,
        "4294967298, <61>, [-1, 4294967298, 0.5, <61>]",
    );
}

#[test]
fn nested_lists_share_their_elements() {
    gives(
        "export main() -> ref
           inner = list.alloc i32, 0
           outer = list.alloc !vm.list<i32>, 0
           list.resize outer, 4
           list.set.ref outer, 0, inner
           list.set.ref outer, 3, inner
           list.set.ref outer, 2, ~inner
           list.resize outer, 3
           inner = list.get.ref outer, 2, !vm.list<i32>
           list.resize inner, 1
           list.set.i32 inner, 0, 8
           return outer",
        "[[8], null, [8]]",
    );
}

#[test]
fn an_element_may_replace_the_only_ref_to_its_list() {
    gives(
        r#"export main() -> ref
             x = list.alloc !vm.opaque, 0
             list.resize x, 1
             item = buffer.clone "a", 0, 1, 0
             list.set.ref x, 0, ~item
             x = list.get.ref x, 0, !vm.buffer
             return x"#,
        "<61>",
    );
}

#[test]
fn a_long_chain_of_lists_is_freed_without_recursion() {
    let source = "export main()
                    br link(n = 6000)
                  link:
                    head = list.alloc !vm.opaque, 1
                    list.resize head, 1
                    list.set.ref head, 0, ~%r0
                    n = sub.i32 n, 1
                    cond_br n, link(%r0 = ~head), done
                  done:
                    return";
    let small_stack = std::thread::Builder::new().stack_size(128 << 10);
    small_stack.spawn(|| gives(source, "")).unwrap().join().unwrap();
}

#[test]
fn indices_stay_below_the_size_not_the_capacity() {
    for access in [
        "x = list.get.i32 list, AT",
        "list.set.i64 list, AT, 1",
        "x = list.get.ref list, AT, !vm.buffer",
        "list.set.ref list, AT, null",
    ] {
        for index in ["2", "-1"] {
            let access = access.replace("AT", index);
            fails(
                &format!("list = list.alloc !vm.opaque, 8; list.resize list, 2; {access}"),
                Fault::OutOfBounds,
            );
        }
    }
}

#[test]
fn elements_must_suit_the_list() {
    let with =
        |ty: &str, body: &str| format!("list = list.alloc {ty}, 1; list.resize list, 1; {body}");
    fails(&with("i32", r#"list.set.ref list, 0, "a""#), Fault::WrongType);
    fails(&with("i32", "x = list.get.ref list, 0, !vm.buffer"), Fault::WrongType);
    fails(&with("!vm.buffer", "list.set.i32 list, 0, 1"), Fault::WrongType);
    fails(&with("!vm.list<?>", r#"list.set.ref list, 0, "a""#), Fault::WrongType);
    fails(
        &with("!vm.opaque", r#"list.set.ref list, 0, "a"; x = list.get.i32 list, 0"#),
        Fault::WrongType,
    );
}

#[test]
fn a_ref_of_another_type_reads_as_null() {
    gives(
        r#"export main() -> ref
             list = list.alloc !vm.opaque, 1
             list.resize list, 1
             list.set.ref list, 0, "a"
             x = list.get.ref list, 0, !vm.list<?>
             return x"#,
        "null",
    );
}

#[test]
fn only_lists_are_lists() {
    for body in
        ["x = list.size IT", "list.resize IT, 1", "list.reserve IT, 1", "x = list.get.i32 IT, 0"]
    {
        fails(&body.replace("IT", "null"), Fault::NullRef);
        fails(&body.replace("IT", r#""text""#), Fault::WrongType);
    }
}

#[test]
fn huge_lists_are_refused() {
    for size in [1 << 21, i32::MAX, -1] {
        let outcome = run(&assemble(&format!(
            "export main(); x = list.alloc i64, 0; list.resize x, {size}; return"
        )));
        assert!(
            matches!(outcome, Err(Error::OutOfMemory { .. } | Error::Limit { .. })),
            "{outcome:?}"
        );
    }
}
