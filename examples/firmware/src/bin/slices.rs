//! Runs a model in slices of fuel while a timer task keeps its deadline, then swaps models.

#![no_std]
#![no_main]

use firmware::board::{self, clock};
use firmware::multiply;
use firmware::sample::npy_data;
use yuree_core::{Call, ElementType, Error, Outputs, Runtime, StaticArena, Step, Tensor};
use yuree_vmla::Vmla;

static ARENA: StaticArena<{ 64 * 1024 }> = StaticArena::new();
static DIGITS: &[u8] = include_bytes!("../../../digits/digits.vmfb");
const IMAGE: &[u8] = npy_data(include_bytes!("../../../digits/sample.npy"));
const DIGIT: i32 = 3;

const FUEL: u64 = 50;
/// The task is due this often, in nanoseconds, and must run before it is due again.
const PERIOD: u64 = 50_000;

#[board::entry]
fn main() -> ! {
    board::run(keeps_time)
}

fn keeps_time() -> Result<bool, Error> {
    let mut device = Vmla::new();
    let mut runtime = Runtime::new(ARENA.take().unwrap_or_default(), &mut device);
    runtime.load(DIGITS)?;
    let image = Tensor::from_bytes(&[8, 8], ElementType::F32, IMAGE)?;

    clock::start();
    let mut task = Task { due: PERIOD, runs: 0, worst_delay: 0 };
    let outputs = run_beside(runtime.start("predict", &[image.into()])?, &mut task)?;
    let is_right = outputs.slice::<i32>(0)? == [DIGIT];
    defmt::info!(
        "the task ran {=u32} times, every {=u64} ns, and at worst {=u64} ns late",
        task.runs,
        PERIOD,
        task.worst_delay
    );
    board::log_arena(&mut runtime);

    // The new module could as well have come over the air.
    runtime.load(multiply::MODULE)?;
    let multiplies = multiply::is_right(&mut runtime)?;
    defmt::info!("the second model ran in the same arena");
    Ok(is_right && multiplies && task.runs > 1 && task.worst_delay < PERIOD)
}

fn run_beside<'r>(mut call: Call<'r, '_>, task: &mut Task) -> Result<Outputs<'r>, Error> {
    loop {
        let step = call.run(FUEL)?;
        task.poll();
        match step {
            Step::Done(outputs) => return Ok(outputs),
            Step::Paused(paused) => call = paused,
        }
    }
}

/// Stands for feeding a watchdog or reading a sensor.
struct Task {
    due: u64,
    runs: u32,
    worst_delay: u64,
}

impl Task {
    fn poll(&mut self) {
        if let Some(delay) = clock::nanoseconds().checked_sub(self.due) {
            self.worst_delay = self.worst_delay.max(delay);
            self.runs += 1;
            self.due += PERIOD;
        }
    }
}
