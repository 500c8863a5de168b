//! Runs a model in slices of fuel while a timer task keeps its deadline, then swaps models.

#![no_std]
#![no_main]

use firmware::board::{self, clock};
use firmware::include_sample;
use firmware::sample::{Sample, npy_data};
use yuree_core::{Call, ElementType, Error, Outputs, Runtime, StaticArena, Step, Tensor};
use yuree_vmla::Vmla;

static ARENA: StaticArena<{ 128 * 1024 }> = StaticArena::new();
static KEYWORDS: Sample = include_sample!();
static DIGITS: &[u8] = include_bytes!("../../../digits/digits.vmfb");
const THREE: &[u8] = npy_data(include_bytes!("../../../digits/sample.npy"));

const FUEL: u64 = 100;
/// The task is due this often, in nanoseconds, and must run before it is due again.
const PERIOD: u64 = 1_000_000;

#[board::entry]
fn main() -> ! {
    board::run(keeps_time)
}

fn keeps_time() -> Result<bool, Error> {
    let mut device = Vmla::new();
    let mut runtime = Runtime::new(ARENA.take().unwrap_or_default(), &mut device);
    runtime.load(KEYWORDS.module)?;

    clock::start();
    let mut task = Task { due: PERIOD, runs: 0, worst_delay: 0, longest_wait: 0 };
    let speech = Tensor::from_bytes(KEYWORDS.shape, ElementType::I8, KEYWORDS.input)?;
    let outputs = run_beside(runtime.start("main", &[speech.into()])?, &mut task)?;
    let heard_right = outputs.tensor(0)?.bytes() == KEYWORDS.expected;
    defmt::info!(
        "the task ran {=u32} times, every {=u64} ns, and at worst {=u64} ns late",
        task.runs,
        PERIOD,
        task.worst_delay
    );
    defmt::info!("the longest slice of {=u64} fuel took {=u64} ns", FUEL, task.longest_wait);
    let kept_time = task.runs > 1 && task.worst_delay < PERIOD;
    board::log_arena(&mut runtime);

    // The second module could as well have come over the air.
    runtime.load(DIGITS)?;
    let image = Tensor::from_bytes(&[8, 8], ElementType::F32, THREE)?;
    let digit = runtime.call("predict", &[image.into()])?.slice::<i32>(0)?;
    defmt::info!("the second model, in the same arena, read {=[?]}", digit);
    Ok(heard_right && kept_time && digit == [3])
}

fn run_beside<'r>(mut call: Call<'r, '_>, task: &mut Task) -> Result<Outputs<'r>, Error> {
    loop {
        let start = clock::nanoseconds();
        let step = call.run(FUEL)?;
        task.longest_wait = task.longest_wait.max(clock::nanoseconds() - start);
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
    longest_wait: u64,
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
