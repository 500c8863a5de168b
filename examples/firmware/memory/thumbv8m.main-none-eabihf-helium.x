/* A part of what QEMU's mps3-an547, a Cortex-M55, has. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 512K
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
}

/* Flash that the emulator fills, as an update over the air would. */
_program_slot = 0x21000000;
_sample_slot = 0x21180000;
_slots_end = 0x21300000;
