/* QEMU's virt machine starts from RAM, whose first part stands in for flash. */
MEMORY
{
  FLASH : ORIGIN = 0x80000000, LENGTH = 1M
  RAM   : ORIGIN = 0x80100000, LENGTH = 256K
}

REGION_ALIAS("REGION_TEXT", FLASH);
REGION_ALIAS("REGION_RODATA", FLASH);
REGION_ALIAS("REGION_DATA", RAM);
REGION_ALIAS("REGION_BSS", RAM);
REGION_ALIAS("REGION_HEAP", RAM);
REGION_ALIAS("REGION_STACK", RAM);

/* Flash that the emulator fills, as an update over the air would. */
_program_slot = 0x80200000;
_sample_slot = 0x80380000;
_slots_end = 0x80500000;
