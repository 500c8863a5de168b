/* A part of what QEMU's mps2-an386 has. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 1M
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
}

/* Flash that the emulator fills, as an update over the air would. */
_program_slot = 0x00100000;
_sample_slot = 0x00280000;
_slots_end = 0x00400000;
