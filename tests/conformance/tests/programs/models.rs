//! Trained models give their expected answers, and need no heap to do so.

use yuree_core::Runtime;
use yuree_std::ThreadPool;
use yuree_vmla::Vmla;

use crate::model::Model;
use crate::support::{dirty_arena, finish_in_slices, on_each_device};

const MODEL_ARENA_BYTES: usize = 16 << 20;

#[test]
fn digits_answers_without_allocating() {
    answers_without_allocating(&Model::digits());
}

#[test]
fn real_models_answer_without_allocating() {
    Model::on_each(answers_without_allocating);
}

#[test]
fn real_models_answer_in_slices_of_fuel() {
    Model::on_each(|model| {
        on_each_device(|device| {
            let mut arena = dirty_arena(MODEL_ARENA_BYTES);
            let mut runtime = Runtime::new(&mut arena, device);
            finish_in_slices(runtime.start_load(&model.module).unwrap(), 7);
            let call = runtime.start(model.function, &model.inputs()).unwrap();
            model.assert_right(finish_in_slices(call, 9_973).0);
        });
    });
}

#[test]
fn real_models_give_the_same_bits_on_any_number_of_threads() {
    Model::on_each(|model| {
        let [alone, shared] = [1, 3].map(|threads| {
            let pool = ThreadPool::new(threads.try_into().unwrap()).unwrap();
            let (mut arena, mut device) =
                (dirty_arena(MODEL_ARENA_BYTES), Vmla::new().with_workers(&pool));
            let mut runtime = Runtime::new(&mut arena, &mut device);
            runtime.load(&model.module).unwrap();
            let outputs = runtime.call(model.function, &model.inputs()).unwrap();
            model.assert_right(outputs);
            outputs.tensor(0).unwrap().bytes().to_vec()
        });
        assert_eq!(alone, shared);
    });
}

#[test]
fn the_allocation_counter_counts() {
    let allocations = allocation_counter::measure(|| drop(std::hint::black_box(Box::new(1))));
    assert_eq!(allocations.count_total, 1);
}

fn answers_without_allocating(model: &Model) {
    on_each_device(|device| {
        let mut arena = dirty_arena(MODEL_ARENA_BYTES);
        let allocations = allocation_counter::measure(|| {
            let mut runtime = Runtime::new(&mut arena, device);
            runtime.load(&model.module).unwrap();
            model.assert_right(runtime.call(model.function, &model.inputs()).unwrap());
        });
        assert_eq!(allocations.count_total, 0);
    });
}
