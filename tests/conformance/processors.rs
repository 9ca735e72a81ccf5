//! The C driver, natively and under QEMU.

use std::path::PathBuf;

use crate::support::{Scratch, c, check_generated, has_programs};
use crate::{command, conforms, driver, models, succeed};

fn cross_build(target: &str, features: &str) -> PathBuf {
    succeed(&mut command(&format!(".ci/cross-build {target} {features}"), &[])).trim().into()
}

/// This is also the promise that models of every format version keep opening.
#[test]
fn this_processor() {
    let scratch = Scratch::new();
    let results = succeed(c::program(&scratch, driver("driver.c"))().current_dir(models()));
    check_generated("tests/conformance/models/expected.tsv", &results);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn sse2_and_avx2() {
    let scratch = Scratch::new();
    if has_programs(&["qemu-x86_64"]) {
        let program = PathBuf::from(c::program(&scratch, driver("driver.c"))().get_program());
        for processor in ["Opteron_G1", "Haswell"] {
            conforms(&mut command(&format!("qemu-x86_64 -cpu {processor} {{}}"), &[&program]));
        }
    }
}

#[test]
fn aarch64() {
    if has_programs(&["aarch64-linux-gnu-gcc", "qemu-aarch64"]) {
        let (scratch, library) = (Scratch::new(), cross_build("aarch64-unknown-linux-gnu", "full"));
        let (panic, program) = (
            scratch.write("panic.c", "void dunnock_panic(void) { __builtin_trap(); }"),
            scratch.path("driver"),
        );
        let build = "aarch64-linux-gnu-gcc -O2 -static -Iinclude -Wl,--gc-sections {} {} {} -o {}";
        succeed(&mut command(build, &[&driver("driver.c"), &panic, &library, &program]));
        conforms(&mut command("qemu-aarch64 {}", &[&program]));
    }
}

#[test]
fn cortex_m4() {
    if has_programs(&["arm-none-eabi-gcc", "qemu-system-arm"]) {
        let (scratch, library) = (Scratch::new(), cross_build("thumbv7em-none-eabihf", "full"));
        let build = "arm-none-eabi-gcc -O2 -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16 --specs=nano.specs \
            --specs=rdimon.specs -Iinclude -Texamples/cortex-m/link.ld -Wl,--gc-sections,-z,noexecstack \
            examples/cortex-m/start.c {} {} -o {}";
        succeed(&mut command(build, &[&driver("driver.c"), &library, &scratch.path("driver.elf")]));
        conforms(&mut command(
            "qemu-system-arm -M mps2-an386 -nographic -semihosting -kernel {}",
            &[&scratch.path("driver.elf")],
        ));
    }
}
