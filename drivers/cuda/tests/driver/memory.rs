//! The pool, and memory of the application's own.

use yuree_conformance::assembler::assemble;
use yuree_core::{DeviceTensor, ElementType, Fault, Runtime, Shape, TensorType, Value};
use yuree_cuda::Error;
use yuree_cuda_double::Double;

use crate::{MODULE, driver, with_runtime};

const MIB: usize = 1 << 20;
const ALLOCATE: &str = "export allocate(length: i64)
    device = call hal.devices.get 0
    allocator = call hal.device.allocator device
    buffer = call hal.allocator.allocate allocator, -1, 48, 3075, length
    return";

fn allocate(runtime: &mut Runtime<'_>, length: usize) -> Result<(), yuree_core::Error> {
    runtime.call("allocate", &[Value::I64(length as i64)]).map(drop)
}

#[test]
fn growing_buffers_do_not_pile_up() {
    let double = Double::new();
    with_runtime(&double, &assemble(ALLOCATE), |runtime| {
        (5..10).chain(0..10).for_each(|size| allocate(runtime, size * MIB).unwrap());
        double.with(|state| {
            assert_eq!((state.allocated(), state.count("cuMemAlloc_v2")), (9 * MIB, 5))
        });
        runtime.unload();
        assert_eq!(double.with(|state| state.allocated()), 0);
    });
}

#[test]
fn the_last_of_the_memory_can_be_used() {
    let double = Double::new();
    double.with(|state| state.capacity = MIB);
    with_runtime(&double, &assemble(ALLOCATE), |runtime| {
        assert!(allocate(runtime, MIB + 1).is_err());
        let full = Error::from(yuree_gpu::Error::OutOfMemory { wanted: MIB as u64 + 1, held: 0 });
        assert_eq!(runtime.device_error().unwrap().downcast_ref(), Some(&full));
        allocate(runtime, MIB).unwrap();
    });
}

#[test]
fn an_imported_tensor_is_used_where_it_is() {
    let double = Double::new();
    let (mut arena, mut device) = (vec![0; MIB], driver(&double).device(0).unwrap());
    let address = double.with(|state| state.allocate_for_application(1024)) + 256;
    let [whole, short] =
        [512, 511].map(|it| unsafe { yuree_cuda::import_memory(&mut device, address, it) });
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(MODULE).unwrap();
    let uploads = double.with(|state| state.count("cuMemcpyHtoDAsync_v2"));

    let tensor_type =
        TensorType { element: ElementType::F32, shape: Shape::new(&[8, 16]).unwrap() };
    let mut call = |allocation| {
        runtime.call("scale.by-weights", &[DeviceTensor { tensor_type, allocation }.into()]).err()
    };
    assert_eq!(call(whole), None);
    assert_eq!(
        [short, short + 1, 77].map(call),
        [const { Some(yuree_core::Error::Fault(Fault::OutOfBounds)) }; 3]
    );
    double.with(|state| {
        assert!(state.launches[0].parameters.contains(&address));
        assert_eq!(state.count("cuMemcpyHtoDAsync_v2"), uploads);
        assert_eq!(state.violations, [""; 0]);
    });
}
