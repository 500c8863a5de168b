//! The process that runs cases as `.vmla` programs, made from their modules.

use anyhow::{Context, Result, bail, ensure};
use yuree_compile::program;
use yuree_vmla::{Model, Program};

use crate::plan::Call;
use crate::protocol::{Outcome, REFUSED, Reply, Request, Value};
use crate::worker::{receive, send};

/// The function that `yuree compile` gives a module with state.
const RESET: &str = "state$reset";

pub fn serve(fuel: u64) -> Result<()> {
    send(&Ok::<(), String>(()))?;
    let mut module = Vec::new();
    while let Some(Request { load, calls }) = receive()? {
        if let Some(path) = load {
            module = fs_err::read(path)?;
        }
        let function = &calls.first().context("the case has no calls")?.function;
        let reply = match program::build(&module, Some(function)) {
            _ if calls.iter().any(|call| call.function != *function && call.function != RESET) => {
                Err(format!("{REFUSED}the case calls several functions"))
            }
            Ok(program) => run(&program, &calls, fuel).map_err(|error| format!("{error:#}")),
            Err(error) => Err(format!("{REFUSED}{error}")),
        };
        send::<Reply>(&reply)?;
    }
    Ok(())
}

/// Makes the calls as a microcontroller would, and again with packed weights.
fn run(file: &[u8], calls: &[Call], fuel: u64) -> Result<Vec<Outcome>> {
    let program = Program::parse(file)?;
    let [plain, packed] = [0, program.packing_bytes()].map(|packing_bytes| {
        let (mut arena, mut packing) = (vec![0; program.arena_bytes()], vec![0; packing_bytes]);
        let mut model = Model::new(file, &mut arena)?.with_packing(&mut packing);
        let outcomes =
            calls.iter().map(|it| call(&mut model, it, fuel).map_err(|error| format!("{error:#}")));
        anyhow::Ok(Vec::from_iter(outcomes))
    });
    let (plain, packed) = (plain?, packed?);
    ensure!(
        serde_json::to_value(plain)? == serde_json::to_value(&packed)?,
        "packing changes the results"
    );
    Ok(packed)
}

fn call(model: &mut Model<'_>, call: &Call, fuel: u64) -> Result<Vec<Value>> {
    if call.function == RESET {
        model.reset();
        return Ok(Vec::new());
    }
    for (index, input) in call.inputs.iter().enumerate() {
        match (input, model.input_bytes_mut(index)?) {
            (Value::Tensor { data, .. }, bytes) if bytes.len() == data.len() => {
                bytes.copy_from_slice(data)
            }
            _ => bail!("input {index} does not fit"),
        }
    }
    while model.run_for(fuel)?.is_pending() {}
    let results = 0..model.program().outputs().count();
    results.map(|index| Value::copy_of(model.output_tensor(index)?.into())).collect()
}
