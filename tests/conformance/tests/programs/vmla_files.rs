//! Modules made into `.vmla` programs.

use yuree_compile::program::build;
use yuree_std::ThreadPool;
use yuree_vmla::{Model, Program};

const MODULE: &[u8] = include_bytes!("../../fixtures/programs.vmfb");
const STATE: &[u8] = include_bytes!("../../fixtures/state.vmfb");

/// All the results of a call on each of `inputs`, which a reset must give again.
fn calls(module: &[u8], function: &str, inputs: &[[i32; 4]]) -> Vec<Vec<i32>> {
    let file = build(module, Some(function)).unwrap();
    let mut arena = vec![0xA5; Program::arena_bytes_of(&file)];
    let mut model = Model::new(&file, &mut arena).unwrap();
    let [results, again] = [(); 2].map(|()| {
        model.reset();
        Vec::from_iter(inputs.iter().map(|input| {
            model.input_mut(0).unwrap().copy_from_slice(input);
            model.run().unwrap();
            (0..).map_while(|index| model.output::<i32>(index).ok()).flatten().copied().collect()
        }))
    });
    assert_eq!(results, again);
    results
}

#[test]
fn state_carries_from_call_to_call() {
    assert_eq!(
        calls(STATE, "add_to_total", &[[1; 4], [2; 4]]),
        [[11, 21, 31, 41], [13, 23, 33, 43]]
    );
    assert_eq!(
        calls(MODULE, "tick", &[[1; 4], [1; 4], [2; 4], [1; 4]]),
        [[6; 4], [7; 4], [16; 4], [9; 4]]
    );
    let firsts = Vec::from_iter(calls(MODULE, "fibonacci", &[[100; 4]; 5]).iter().map(|it| it[0]));
    assert_eq!(firsts, [1, 110, 111, 221, 332]);
}

#[test]
fn results_may_be_inputs_constants_or_one_another() {
    assert_eq!(
        calls(MODULE, "aliases", &[[1; 4]]),
        [[[1; 4], [7, 8, 9, 10], [8, 9, 10, 11], [8, 9, 10, 11]].concat()]
    );
}

#[test]
fn scans_and_argmaxes_are_layers() {
    assert_eq!(calls(MODULE, "running", &[[3, -1, 8, 2]]), [[3, 2, 10, 12, 2]]);
}

#[test]
fn what_one_call_cannot_stand_for_is_refused_with_its_reason() {
    for (module, function, reason) in [
        (MODULE, Some("delay"), "does not do the same in each call"),
        (MODULE, Some("warm_up"), "keeps numbers"),
        (MODULE, Some("branch"), "control flow depend on its data"),
        (MODULE, Some("any_length"), "input 0 has a dynamic shape"),
        (STATE, Some("count"), "a result is not a tensor"),
        (MODULE, None, "choose among fibonacci, tick"),
        (b"no module", None, "module"),
    ] {
        let message = build(module, function).unwrap_err().to_string();
        assert!(message.contains(reason), "{function:?}: {message}");
    }
}

#[test]
fn real_models_answer_as_programs_without_allocating() {
    crate::model::Model::on_each(|model| {
        let (file, pool) =
            (build(&model.module, None).unwrap(), ThreadPool::new(3.try_into().unwrap()).unwrap());
        let program = Program::parse(&file).unwrap();
        let (mut arena, mut packing) =
            (vec![0xA5; program.arena_bytes()], vec![0; program.packing_bytes()]);
        let answer = |mut running: Model<'_>, fuel| {
            running.input_bytes_mut(0).unwrap().copy_from_slice(model.input_bytes());
            while running.run_for(fuel).unwrap().is_pending() {}
            model.assert_is_answer(running.output_tensor(0).unwrap());
        };
        let allocations = allocation_counter::measure(|| {
            answer(Model::new(&file, &mut arena).unwrap(), 9_973);
            answer(Model::new(&file, &mut arena).unwrap().with_packing(&mut packing), 9_973);
        });
        assert_eq!(allocations.count_total, 0);
        answer(
            Model::new(&file, &mut arena).unwrap().with_packing(&mut packing).with_workers(&pool),
            u64::MAX,
        );
    });
}
