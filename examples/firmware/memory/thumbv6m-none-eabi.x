/* The nRF51822 of the first micro:bit. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 96K
  RAM   : ORIGIN = 0x20000000, LENGTH = 16K
}

/* Flash that the emulator fills, as an update over the air would. */
_program_slot = 0x00018000;
_sample_slot = 0x00030000;
_slots_end = 0x00040000;
