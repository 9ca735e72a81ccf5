/* Measures instructions and stack under QEMU. Real firmware needs none of this. */
#include <stdint.h>

#ifdef __arm__
#define SYSTICK ((volatile uint32_t *)0xE000E010)
/* With -icount shift=0, the MPS2 boards tick once in this many instructions. */
#define INSTRUCTIONS_A_TICK 40
#define PAINTED_WORDS 16384
#define PAINT 0xA5C3F00Du

static volatile uint32_t *stack_top;

/* Call it from main itself: the stack is measured from there. */
static inline __attribute__((always_inline)) void meter_start(void) {
    __asm__ volatile("mov %0, sp" : "=r"(stack_top));
    for (int word = 1; word <= PAINTED_WORDS; word++) stack_top[-word] = PAINT;
    SYSTICK[1] = 0xFFFFFF;
    SYSTICK[2] = 0;
    SYSTICK[0] = 5;
}

/* The instructions since the last call, which must be under 670 million. */
static inline uint32_t meter_lap(void) {
    static uint32_t last;
    uint32_t now = SYSTICK[2], ticks = (last - now) & 0xFFFFFF;
    last = now;
    return ticks * INSTRUCTIONS_A_TICK;
}

static unsigned long meter_stack_bytes(void) {
    int depth = PAINTED_WORDS;
    while (depth > 0 && stack_top[-depth] == PAINT) depth--;
    return 4ul * (unsigned long)depth;
}
#else
static void meter_start(void) {}
static inline uint32_t meter_lap(void) { return 0; }
static unsigned long meter_stack_bytes(void) { return 0; }
#endif
