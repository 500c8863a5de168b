//! Finding the library and its devices.

use yuree_cuda::{Cuda, Error};
use yuree_cuda_double::Double;

use crate::{MODULE, driver, scale, with_runtime};

#[test]
fn devices_are_listed_and_opened_by_number() {
    let double = Double::new();
    double.with(|state| state.devices = 2);
    let mut cuda = driver(&double);
    assert_eq!(double.with(|state| state.calls.len()), 0);
    let expected = ["Test double 0, sm_90, 256 MiB", "Test double 1, sm_90, 256 MiB"];
    assert_eq!(cuda.list().unwrap(), expected);
    assert_eq!(double.with(|state| state.count("cuDevicePrimaryCtxRetain")), 0);
    assert_eq!(cuda.architecture(1).unwrap(), "sm_90");
    assert!(cuda.device(1).is_ok());
    assert_eq!(
        cuda.device(2).err(),
        Some(yuree_gpu::Error::UnknownDevice { index: 2, count: 2 }.into())
    );
    double.assert_clean();
}

#[test]
fn a_missing_library_is_named() {
    let error = unsafe { Cuda::with_library("/no/such/libcuda.so") }.list().unwrap_err();
    assert!(matches!(&error, Error::NoLibrary { tried } if tried.len() == 1));
    assert!(error.to_string().contains("Tried /no/such/libcuda.so ("), "{error}");
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn another_library_lacks_the_symbols() {
    let (library, symbol) = ("libm.so.6".to_owned(), "cuDriverGetVersion");
    let error = unsafe { Cuda::with_library(&library) }.list().unwrap_err();
    assert_eq!(error, Error::MissingSymbol { library, symbol });
}

#[test]
fn an_old_driver_is_refused() {
    let double = Double::new();
    double.with(|state| state.version = 11040);
    let error = driver(&double).list().unwrap_err();
    assert!(matches!(error, Error::OldDriver { version: 11040, .. }));
    assert!(error.to_string().contains("CUDA 11.4, and 11.6 or later"), "{error}");
    double.with(|state| state.version = 11060);
    assert!(driver(&double).list().is_ok());
}

#[test]
fn a_driver_without_a_gpu_says_so() {
    let double = Double::new();
    double.with(|state| state.devices = 0);
    let library = double.path().display().to_string();
    assert_eq!(driver(&double).list(), Err(Error::NoDevice { library }));
}

#[test]
fn a_runtime_moves_between_threads() {
    with_runtime(&Double::new(), MODULE, |runtime| {
        for _ in 0..3 {
            std::thread::scope(|scope| scope.spawn(|| scale(runtime)).join().unwrap().unwrap());
        }
    });
}
