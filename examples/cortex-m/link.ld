/* The link fails if the firmware outgrows 1 MiB of flash. The RAM is QEMU's; main.c reports what it uses. */
MEMORY {
    FLASH : ORIGIN = 0, LENGTH = 1M
    RAM : ORIGIN = 0x20000000, LENGTH = 4M
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) KEEP(*(.init)) KEEP(*(.fini)) *(.rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .data : { __data_start = .; *(.data*) __data_end = .; } > RAM AT > FLASH
    __data_load = LOADADDR(.data);
    .bss : { __bss_start__ = .; *(.bss*) *(COMMON) __bss_end__ = .; } > RAM
    end = .; __end__ = .;
    __stack = ORIGIN(RAM) + LENGTH(RAM);
}
