//! The compiler's other execution models, and programs for two devices, on cpu and on vmla.

use yuree_core::Runtime;
use yuree_core::hal::Device;
use yuree_vmla::Vmla;

use crate::support::{
    arena, assert_squares, assert_weighs, call, finish_in_slices, host, refusal, vector, with_module,
};

fn both() -> [Box<dyn Device>; 2] {
    [Box::new(host()), Box::new(Vmla::new())]
}

fn assert_inline_program_runs(runtime: &mut Runtime<'_>) {
    let used = runtime.memory().used;
    assert_squares(runtime);
    assert_weighs(runtime);
    let started = runtime.start("square", &[vector(&[3.0; 5000])]).unwrap();
    let (outputs, pauses) = finish_in_slices(started, 3);
    assert!(outputs.slice::<f32>(0).unwrap() == [9.0; 5000] && pauses > 0);
    assert_eq!(runtime.memory().used, used);
}

#[test]
fn inline_static_needs_no_device() {
    let mut arena = arena();
    let mut runtime = Runtime::without_device(&mut arena);
    runtime.load(fixture!("inline_static")).unwrap();
    assert_inline_program_runs(&mut runtime);
}

#[test]
fn inline_dynamic_runs_on_each_driver() {
    with_module(&mut host(), fixture!("inline_cpu"), assert_inline_program_runs);
    with_module(&mut Vmla::new(), fixture!("inline_vmvx"), assert_inline_program_runs);
}

#[test]
fn inline_dynamic_on_the_wrong_driver_names_its_format() {
    assert!(refusal(&mut host(), fixture!("inline_vmvx")).0.contains("vmvx-bytecode-fb"));
    assert!(refusal(&mut Vmla::new(), fixture!("inline_cpu")).0.contains("embedded-elf-x86_64"));
}

#[test]
fn async_external_is_called_as_any_other() {
    for mut device in both() {
        with_module(&mut *device, fixture!("async_external"), assert_squares);
    }
}

#[test]
fn a_program_for_two_devices_runs_on_each_driver() {
    let modules = [fixture!("two_cpu"), fixture!("two_vmvx")];
    for ((mut first, mut second), module) in both().into_iter().zip(both()).zip(modules) {
        let mut arena = arena();
        let mut runtime = Runtime::new(&mut arena, &mut *first);
        runtime.add_device(&mut *second).unwrap();
        runtime.load(module).unwrap();
        let sums = call(&mut runtime, "square_and_add", &[1.0, 2.0, 3.0, 4.0]);
        assert_eq!(sums, [2.0, 6.0, 12.0, 20.0]);
    }
}

#[test]
fn a_program_for_two_devices_names_the_one_that_is_missing() {
    let (message, _) = refusal(&mut host(), fixture!("two_cpu"));
    assert!(message.contains("`second`"), "{message}");
}
