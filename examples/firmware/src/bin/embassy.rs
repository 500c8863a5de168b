//! Streams a sensor's samples through a program with Embassy, while the sensor's task keeps time.

#![no_std]
#![no_main]

use embassy_executor::Spawner;
use embassy_futures::yield_now;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;
use embassy_time::{Duration, Ticker};
use firmware::{board, tone};
use systick_timer::SystickDriver;
use yuree_core::StaticArena;
use yuree_vmla::{Model, ModelError, Program};

static ARENA: StaticArena<{ Program::arena_bytes_of(tone::LOW) }> = StaticArena::new();
static SAMPLES: Channel<CriticalSectionRawMutex, i8, { 2 * tone::FRAME }> = Channel::new();

/// The other tasks get their turn after each slice of this much.
const FUEL: u64 = 50;
/// The sensor hears silence until this frame.
const FIRST_LOUD_FRAME: usize = 6;

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    CLOCK.start(&mut cortex_m::Peripherals::take().unwrap().SYST);
    spawner.spawn(sensor().unwrap());
    let heard = listen().await;
    board::stop(heard.map(|frame| frame == FIRST_LOUD_FRAME + tone::WINDOW_FRAMES - 1))
}

/// Gives the first frame in which the tone is heard.
async fn listen() -> Result<usize, ModelError> {
    let mut model = Model::new(tone::LOW, ARENA.take().unwrap_or_default())?;
    for frame in 0.. {
        for sample in model.input_mut::<i8>(0)? {
            *sample = SAMPLES.receive().await;
        }
        while model.run_for(FUEL)?.is_pending() {
            yield_now().await;
        }
        if tone::is_heard(model.output::<i32>(0)?[0]) {
            defmt::info!("heard the tone in frame {=usize}", frame);
            return Ok(frame);
        }
    }
    unreachable!()
}

#[embassy_executor::task]
async fn sensor() {
    let mut ticker = Ticker::every(Duration::from_millis(1));
    for time in 0..100 * tone::FRAME {
        ticker.next().await;
        let is_loud = time >= FIRST_LOUD_FRAME * tone::FRAME;
        if SAMPLES.try_send(if is_loud { tone::sample(time, tone::LOW_PERIOD) } else { 0 }).is_err()
        {
            break;
        }
    }
    defmt::error!("a sample was lost, or the tone was never heard");
    board::stop::<ModelError>(Ok(false))
}

// A chip's support crate has a clock of its own. This board's runs at 25 MHz.
embassy_time_driver::time_driver_impl!(static CLOCK: SystickDriver<2> = SystickDriver::new(25_000_000, 2499));

#[cortex_m_rt::exception]
fn SysTick() {
    CLOCK.systick_interrupt();
}
