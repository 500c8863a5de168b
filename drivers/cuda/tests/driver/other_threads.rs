//! An application whose other threads use the same GPU.

use std::mem::ManuallyDrop;
use std::thread;

use libloading::{Library, Symbol};
use yuree_cuda_double::Double;

use crate::{MODULE, scale, with_runtime};

#[test]
fn a_device_wide_wait_disturbs_no_graph() {
    let double = Double::new();
    double.with(|state| state.application_synchronises = true);
    with_runtime(&double, MODULE, |runtime| (0..3).for_each(|_| scale(runtime).unwrap()));
    assert_eq!(double.with(|state| (state.count("cuGraphLaunch"), state.launches.len())), (2, 3));
}

/// Without this, the test above would pass with any way of making graphs.
#[test]
fn on_the_double_such_a_wait_breaks_a_capture() {
    const THREAD_LOCAL: usize = 1;
    let double = Double::new();
    // Its threads' destructors outlast the test.
    let library = ManuallyDrop::new(unsafe { Library::new(double.path()) }.unwrap());
    // Each of these takes at most two words, and ignores any that it does not have.
    let call = |name: &str, first: usize, second: usize| unsafe {
        let function: Symbol<extern "system" fn(usize, usize) -> i32> =
            library.get(name.as_bytes()).unwrap();
        function(first, second)
    };
    let made_by = |name: &str| {
        let mut handle = 0usize;
        assert_eq!(call(name, (&raw mut handle).expose_provenance(), 0), 0);
        handle
    };
    assert_eq!(call("cuInit", 0, 0), 0);
    let context = made_by("cuDevicePrimaryCtxRetain");
    assert_eq!(call("cuCtxPushCurrent_v2", context, 0), 0);
    let stream = made_by("cuStreamCreate");
    assert_eq!(call("cuStreamBeginCapture_v2", stream, THREAD_LOCAL), 0);
    let wait = || (call("cuCtxPushCurrent_v2", context, 0), call("cuCtxSynchronize", 0, 0));
    assert_eq!(thread::scope(|scope| scope.spawn(wait).join().unwrap()), (0, 900));
    let mut graph = 0usize;
    assert_eq!(call("cuStreamEndCapture", stream, (&raw mut graph).expose_provenance()), 901);
}
