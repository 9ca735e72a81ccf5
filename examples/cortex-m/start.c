/* The least start-up code for a Cortex-M. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char __stack[], __data_load[], __data_start[], __data_end[];
void _start(void);

void reset(void) {
#ifdef __ARM_FP
    /* The hard-float ABI lets the compiler keep integers in floating-point registers. */
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
    __asm__ volatile("dsb; isb");
#endif
    memcpy(__data_start, __data_load, (size_t)(__data_end - __data_start));
    _start();
}

static void fault(void) { _Exit(99); }

void dunnock_panic(void) { _Exit(98); }

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void);
} vectors = {__stack, {reset, fault, fault}};
