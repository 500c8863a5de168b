//! Starting, logging and stopping on QEMU's boards. A real board replaces this folder.

// Embassy has a clock of its own, which takes the same timer.
#[cfg(not(feature = "embassy"))]
#[cfg_attr(target_arch = "arm", path = "clock_arm.rs")]
#[cfg_attr(target_arch = "riscv32", path = "clock_riscv.rs")]
pub mod clock;
pub mod flash;
pub mod slots;
mod stack;

#[cfg(target_arch = "arm")]
pub use cortex_m_rt::entry;
use defmt_semihosting as _;
#[cfg(target_arch = "riscv32")]
pub use riscv_rt::entry;
use semihosting::process::exit;
use yuree_core::Runtime;

/// Runs `program`, which says whether its answers were right, and stops the emulator.
pub fn run<E: defmt::Format>(program: fn() -> Result<bool, E>) -> ! {
    stack::paint();
    let outcome = program();
    defmt::info!("stack: {=usize} bytes", stack::peak());
    stop(outcome)
}

/// Stops the emulator, which fails unless the answers were right.
pub fn stop<E: defmt::Format>(outcome: Result<bool, E>) -> ! {
    match outcome {
        Ok(true) => exit(0),
        Ok(false) => defmt::error!("the answer is wrong"),
        Err(error) => defmt::error!("{}", error),
    }
    exit(1)
}

pub fn log_arena(runtime: &mut Runtime<'_>) {
    defmt::info!("arena: {=usize} bytes", runtime.memory().peak);
}

/// As much of `arena` as the emulator's command line allows, so that one build can try many sizes.
#[inline(never)]
pub fn allowed_part(arena: &mut [u8]) -> &mut [u8] {
    let arguments = semihosting::experimental::env::args::<24>().ok();
    match arguments.and_then(|arguments| (&arguments).next()?.ok()?.parse().ok()) {
        Some(bytes) => &mut arena[..bytes],
        None => arena,
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // Printing the message would link all of `core::fmt`.
    defmt::error!("panicked");
    exit(1)
}

/// No interrupt is enabled.
#[cfg(target_arch = "arm")]
// SAFETY: cortex-m-rt leaves this name and this section to the chip's support crate.
#[unsafe(export_name = "__INTERRUPTS")]
#[unsafe(link_section = ".vector_table.interrupts")]
static INTERRUPTS: [Option<extern "C" fn()>; 32] = [None; 32];

#[cfg(target_arch = "arm")]
#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    defmt::error!("hard fault");
    exit(1)
}

#[cfg(target_arch = "riscv32")]
// SAFETY: riscv-rt leaves this name to the application.
#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn exception(_: &riscv_rt::TrapFrame) -> ! {
    defmt::error!("exception at {=usize:#x}", riscv::register::mepc::read());
    exit(1)
}
