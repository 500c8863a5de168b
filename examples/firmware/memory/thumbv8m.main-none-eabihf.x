/* A part of what QEMU's mps2-an505, a Cortex-M33, has. It starts in the secure state. */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 1M
  RAM   : ORIGIN = 0x38000000, LENGTH = 256K
}

/* Flash that the emulator fills, as an update over the air would. */
_program_slot = 0x10100000;
_sample_slot = 0x10280000;
_slots_end = 0x10400000;
