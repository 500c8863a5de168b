//! Runs the `main` of an assembled module, and checks on the way what must hold for every call.

use yuree_core::{Error, Outputs, Runtime, Step, Value};
use yuree_vmla::Vmla;

pub const ARENA_BYTES: usize = 1 << 20;

/// The results of `main`, as [`show`] writes them.
///
/// It runs straight through, and then again with a pause after each unit of fuel. The second call
/// must end as the first did, and leave no more memory in use.
#[track_caller]
pub fn run(module: &[u8]) -> Result<String, Error> {
    // Bytes that are not zero show any read of memory that the module did not write.
    let mut arena = vec![0xCD; ARENA_BYTES];
    let mut device = Vmla::new();
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(module)?;
    let outcome = call(&mut runtime, "main", &[], u64::MAX);
    let used = runtime.memory().used;
    assert_eq!(call(&mut runtime, "main", &[], 1), outcome, "the paused call ended differently");
    assert_eq!(runtime.memory().used, used, "the call leaked, and gave {outcome:?}");
    outcome
}

/// Calls `function` to its end, pausing each time that `fuel` is spent.
pub fn call(
    runtime: &mut Runtime<'_>,
    function: &str,
    inputs: &[Value<'_>],
    fuel: u64,
) -> Result<String, Error> {
    let mut call = runtime.start(function, inputs)?;
    loop {
        match call.run(fuel)? {
            Step::Paused(paused) => call = paused,
            Step::Done(outputs) => return Ok(show(outputs)),
        }
    }
}

/// Writes numbers as Rust does, bytes as `<0a0b>`, lists as `[1, 2]` and tensors as `2xi8<0a0b>`.
pub fn show(outputs: Outputs<'_>) -> String {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let values = (0..outputs.len()).map(|index| match outputs.get(index).unwrap() {
        Value::I32(number) => number.to_string(),
        Value::I64(number) => number.to_string(),
        Value::F32(number) => format!("{number:?}"),
        Value::F64(number) => format!("{number:?}"),
        Value::Null => "null".to_owned(),
        Value::Bytes(bytes) => format!("<{}>", hex(bytes)),
        Value::List(items) => format!("[{}]", show(items)),
        Value::Tensor(tensor) => {
            format!("{}x{}<{}>", tensor.shape(), tensor.element_type(), hex(tensor.bytes()))
        }
        other => format!("{other:?}"),
    });
    values.collect::<Vec<_>>().join(", ")
}
