//! Loads native kernels out of a module into RAM, so that they can change without a new firmware.

#![no_std]
#![no_main]

use core::ptr::NonNull;

use firmware::board;
use yuree_core::{Error, Runtime, StaticArena, Tensor, include_module};
use yuree_cpu::{Access, Cpu, EmbeddedElf, ExecutableMemory};

static ARENA: StaticArena<{ 6 * 1024 }> = StaticArena::new();

cfg_select! {
    target_arch = "arm" => {
        static MODULE: &[u8] = include_module!("../../fixtures/square_arm.vmfb");
        // The compiler puts an Arm library's three segments 64 KiB apart.
        static CODE: StaticArena<{ 136 * 1024 }> = StaticArena::new();
    }
    _ => {
        static MODULE: &[u8] = include_module!("../../fixtures/square_riscv.vmfb");
        static CODE: StaticArena<{ 16 * 1024 }> = StaticArena::new();
    }
}

#[board::entry]
fn main() -> ! {
    board::run(squares)
}

fn squares() -> Result<bool, Error> {
    let memory = Ram { block: CODE.take().unwrap_or_default().into(), used: 0 };
    // SAFETY: the module is the firmware's own.
    let mut device = unsafe { Cpu::new(EmbeddedElf::new(memory)) };
    let mut runtime = Runtime::new(ARENA.take().unwrap_or_default(), &mut device);
    let mut is_right = true;
    // The second load gets the memory that the first gave back.
    for _ in 0..2 {
        runtime.load(MODULE)?;
        let values = Tensor::new(&[4], &[1, -2, 3, 1000])?;
        is_right &=
            runtime.call("square", &[values.into()])?.slice::<i32>(0)? == [1, 4, 9, 1_000_000];
    }
    board::log_arena(&mut runtime);
    Ok(is_right)
}

/// RAM that can be run as it is: these processors have no caches, and their protection is off.
struct Ram {
    block: NonNull<[u8]>,
    used: usize,
}

// SAFETY: the block is this value's alone.
unsafe impl Send for Ram {}

// SAFETY: each reservation is a part of the block that no other has.
unsafe impl ExecutableMemory for Ram {
    fn page_size(&self) -> usize {
        1
    }

    fn reserve(&mut self, length: usize, alignment: usize) -> Option<NonNull<u8>> {
        let base = self.block.addr().get();
        let start = (base + self.used).next_multiple_of(alignment) - base;
        self.used = start.checked_add(length).filter(|&end| end <= self.block.len())?;
        NonNull::new(self.block.cast::<u8>().as_ptr().wrapping_add(start))
    }

    unsafe fn protect(&mut self, _: NonNull<[u8]>, _: Access) -> bool {
        true
    }

    fn release(&mut self) {
        self.used = 0;
    }
}
