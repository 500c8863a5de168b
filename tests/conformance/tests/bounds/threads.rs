//! Workers change neither what ends nor what is in bounds.

use yuree_core::{Error, Fault, Runtime};
use yuree_std::ThreadPool;
use yuree_vmla::Vmla;

use crate::{dispatching_grid, kernel, number};

#[test]
fn a_loop_grows_a_tensor_from_empty_at_any_thread_count() {
    on_each_pool(include_bytes!("../../fixtures/dynamic.vmfb"), |runtime| {
        for count in [0, 1, 200] {
            let outputs = runtime.call("squares", &[count.into()]).unwrap();
            assert_eq!(outputs.slice::<i32>(0).unwrap(), Vec::from_iter((0..count).map(|n| n * n)));
        }
    });
}

#[test]
fn empty_and_huge_grids() {
    let store = kernel(0, "at = ext.i32.i64.u x; buffer.store.i32 data, at, 7");
    let outside = Err(Error::from(Fault::OutOfBounds));
    let cases = [
        ([0, -1, -1], Ok(0)),
        ([-1, 0, -1], Ok(0)),
        ([1, 1, 0], Ok(0)),
        ([-1, 1, 1], outside.clone()),
        ([-1, -1, -1], outside),
    ];
    for (grid, expected) in cases {
        on_each_pool(&dispatching_grid(&store, 4, grid), |runtime| {
            assert_eq!(runtime.call("main", &[]).map(number), expected, "{grid:?}");
        });
    }
}

fn on_each_pool(module: &[u8], test: impl Fn(&mut Runtime<'_>)) {
    for threads in [1, 2, 5] {
        let pool = ThreadPool::new(threads.try_into().unwrap()).unwrap();
        let (mut arena, mut device) = (vec![0; 16 << 20], Vmla::new().with_workers(&pool));
        let mut runtime = Runtime::new(&mut arena, &mut device);
        runtime.load(module).unwrap();
        test(&mut runtime);
    }
}
