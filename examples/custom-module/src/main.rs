//! A model that calls Rust. Run it with `cargo run --package custom-module`.

use bytemuck::{Pod, Zeroable};
use yuree_core::memory::Owned;
use yuree_core::vm::native::{Context, Foreign, ForeignType};
use yuree_core::{Error, Fault, Runtime, Tensor, Value, native_module};
use yuree_vmla::Vmla;

/// The module's state, which belongs to the embedder.
#[derive(Default)]
struct Alarms {
    times_rung: u32,
}

/// A ref type. It lives in the arena for as long as the model keeps it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Alarm {
    threshold: f32,
    patience: u32,
    streak: u32,
}

impl ForeignType for Alarm {
    const NAME: &str = "alarm.alarm";
}

native_module! {
    impl for Alarms as "alarm" {
        "create" => create,
        "update" => update,
    }
}

fn create<'s>(
    _: &mut Alarms,
    context: Context<'s>,
    threshold: f32,
    patience: u32,
) -> Result<Owned<'s, Foreign<'s, Alarm>>, Fault> {
    Foreign::new(context.store(), Alarm { threshold, patience, streak: 0 }, 0)
}

/// Rings once the level has been over the threshold `patience` times in a row.
fn update(
    alarms: &mut Alarms,
    _: Context,
    alarm: Foreign<Alarm>,
    level: f32,
) -> Result<u32, Fault> {
    let old = alarm.value().get();
    let streak = if level > old.threshold { old.streak.saturating_add(1) } else { 0 };
    alarm.value().set(Alarm { streak, ..old });
    let rings = u32::from(streak >= old.patience);
    alarms.times_rung += rings;
    Ok(rings)
}

fn main() -> Result<(), Error> {
    let (mut arena, mut device, mut alarms) = ([0; 16 * 1024], Vmla::new(), Alarms::default());
    {
        let mut runtime = Runtime::new(&mut arena, &mut device);
        runtime.add_module(&mut alarms)?;
        runtime.load(include_bytes!("../fixtures/monitor.vmfb"))?;
        for level in [2.0f32, 1.0, 2.0, 3.0, 0.5] {
            let samples = [level; 4];
            let outputs = runtime.call("monitor", &[Tensor::new(&[4], &samples)?.into()])?;
            let rings = matches!(outputs.get(0)?, Value::I32(1));
            println!("{level}: {}", if rings { "alarm" } else { "quiet" });
        }
    }
    println!("Alarms: {}", alarms.times_rung);
    Ok(())
}
