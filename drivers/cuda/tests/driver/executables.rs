//! PTX that the GPU cannot take, and executables in other shapes.

use yuree_conformance::assembler::assemble_with;
use yuree_core::Module;
use yuree_cuda::Error;
use yuree_cuda_double::Double;
use yuree_gpu::Error::{Grid, HeaderVersion};

use crate::{MODULE, load_error, with_runtime};

const CREATE: &str = r#"export __init()
    device = call hal.devices.get 0
    executable = call hal.executable.create device, -1, "cuda-nvptx-fb", $code, null"#;

fn executable() -> Vec<u8> {
    let mut constants = Module::parse(MODULE).unwrap().constants();
    constants.find(|bytes| bytes.starts_with(b"CDA1")).unwrap().to_vec()
}

/// A module that loads `code`, and then does `rest`.
fn loader(code: &[u8], rest: &str) -> Vec<u8> {
    assemble_with(&format!("{CREATE}; {rest}; return"), &[("code", code)])
}

/// Dispatches the kernel of `scale.by-weights`, by its number as compilers before 3.12 do.
fn dispatch(grid: &str) -> String {
    format!(
        "allocator = call hal.device.allocator device
         x = call hal.allocator.allocate allocator, -1, 48, 3075, 512
         commands = call hal.command_buffer.create device, 0, 3, -1, 0
         call hal.command_buffer.dispatch commands, executable, 0, {grid}, 0, [], \
           [0 0 x 0 -1, 0 0 x 0 -1, 0 0 x 0 -1]
         call hal.command_buffer.finalize commands
         call hal.device.queue.execute device, -1, null, null, commands, 0"
    )
}

#[test]
fn the_log_of_the_jit_is_in_its_error() {
    let double = Double::new();
    double.with(|state| state.architecture = 75);
    let error = load_error(&double, MODULE).unwrap().to_string();
    assert!(error.starts_with("cuModuleLoadDataEx failed with CUDA_ERROR_INVALID_PTX"), "{error}");
    assert!(error.ends_with("\nfatal: .target sm_80 is higher than sm_75"), "{error}");
    double.assert_clean();
}

#[test]
fn too_much_shared_memory_is_refused_at_load() {
    let double = Double::new();
    double.with(|state| state.shared_bytes = 128);
    let kernel = "multiply_dispatch_0_matmul_DxDxD_f32".to_owned();
    assert_eq!(
        load_error(&double, MODULE),
        Some(Error::SharedMemory { kernel, wanted: 136, most: 128 })
    );
    double.assert_clean();
}

#[test]
fn too_large_a_grid_is_refused() {
    let double = Double::new();
    let error = load_error(&double, &loader(&executable(), &dispatch("1, 65536, 1")));
    assert!(matches!(error, Some(Error::Gpu(Grid { given: [1, 65536, 1], .. }))), "{error:?}");
    double.assert_clean();
}

#[test]
fn compilers_before_3_9_wrote_no_header() {
    let double = Double::new();
    with_runtime(&double, &loader(&executable()[64..], &dispatch("70000, 2, 3")), |_| ());
    assert_eq!(double.with(|state| state.launches[0].grid), [70000, 2, 3]);
}

#[test]
fn a_later_header_is_refused() {
    let mut code = executable();
    code[4] = 1;
    assert_eq!(load_error(&Double::new(), &loader(&code, "")), Some(HeaderVersion(1).into()));
}

#[test]
fn damaged_tables_never_panic() {
    let (double, whole) = (Double::new(), executable());
    let mut arena = vec![0; 1 << 16];
    let mut device = crate::driver(&double).device(0).unwrap();
    let is_refused = |at: &usize| {
        let mut code = whole.clone();
        code[*at] ^= 0xFF;
        let module = loader(&code, "");
        yuree_core::Runtime::new(&mut arena, &mut device).load(&module).is_err()
    };
    assert!((0..512).chain(whole.len() - 128..whole.len()).filter(is_refused).count() > 16);
    drop(device);
    double.assert_clean();
}
