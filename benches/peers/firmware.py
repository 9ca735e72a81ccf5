"""Code size and stack depth of each engine on a Cortex-M4. It fails if an engine is over its budget."""

import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import ROOT, print_table, run

TARGET = "thumbv7em-none-eabihf"
GCC = [
    "arm-none-eabi-gcc",
    "-Os",
    "-mcpu=cortex-m4",
    "-mfloat-abi=hard",
    "-mfpu=fpv4-sp-d16",
    "-Wl,--gc-sections,-z,noexecstack",
]
C_LIBRARY = ["memcpy", "memmove", "memset", "memcmp"]
C_LIBRARY += [f"__aeabi_mem{call}{size}" for call in ["cpy", "move", "set", "clr"] for size in ["", 4, 8]]
BOARD = ROOT / "examples" / "cortex-m"


@dataclass(frozen=True)
class Part:
    name: str
    feature: str
    engine: str
    calls: str
    budget_kib: int | None = None


PARTS = [
    Part("n-gram scoring", "lm", "LM", "lm_(?!predict|word)", 8),
    Part("with prediction", "lm", "LM", "lm_", 8),
    Part("translation", "translate", "TRANSLATE", "translator_(config_default|size|init)|translate$", 40),
    Part("with N-best lists and glossaries", "translate", "TRANSLATE", "translat", 40),
    Part("with `translate-extras`", "translate-extras", "EXTRAS", "transl|rescorer"),
    Part("parsing", "parse", "PARSE", "parser_(config_default|size|init|parse|next|nodes|tree)", 24),
    Part("with meanings", "parse", "PARSE", "parser_(?!count|probability|pieces)", 24),
    Part("with counts, sums and pieces too", "parse", "PARSE", "parser_"),
    Part("voice commands and keywords", "speech", "COMMANDS", "listener_(?!feed_f32)", 64),
    Part("dictation", "speech", "DICTATION", "asr_(?!feed_f32)"),
    Part("CTC decoding", "speech", "CTC", "ctc_"),
    Part("hidden Markov models", "hmm", "HMM", "hmm_"),
]


def code_bytes(library: str, calls: str, folder: Path) -> int:
    """Code and constants of the calls, with the compiler's arithmetic routines but not the C library's memcpy and kin."""
    defined = re.findall(r"GLOBAL +\w+ +\d+ (dunnock_\w+)", run(["readelf", "-sW", library]).stdout)
    roots = [f"-Wl,-u,{name}" for name in defined if re.match(f"dunnock_({calls})", name)]
    roots += [f"-Wl,--defsym={name}=0" for name in C_LIBRARY]
    image = folder / "calls.elf"
    run([*GCC, "-nostdlib", "-Wl,-e,dunnock_model_open,--defsym=dunnock_panic=0", *roots, library, "-o", image])
    text, data = run(["arm-none-eabi-size", image]).stdout.splitlines()[1].split()[:2]
    return int(text) + int(data)


def stack_bytes(library: str, engine: str, folder: Path) -> int:
    """The deepest stack while the conformance cases run, with the driver's own frames."""
    image, cases = folder / "driver.elf", ROOT / "tests" / "conformance"
    sources = [BOARD / "start.c", cases / "driver.c", library]
    options = ["--specs=nano.specs", "--specs=rdimon.specs", "-T", BOARD / "link.ld", "-I", ROOT / "include"]
    run([*GCC, *options, f"-DONLY=WITH_{engine}", *sources, "-o", image])
    done = run(
        ["qemu-system-arm", "-M", "mps2-an386", "-nographic", "-semihosting", "-kernel", image], cwd=cases / "models"
    )
    return int(done.stderr.split()[-1])


def main() -> None:
    os.environ.setdefault("OPT_LEVEL", "z")
    rows, over = [], []
    with tempfile.TemporaryDirectory() as folder:
        for part in PARTS:
            library = run([ROOT / ".ci" / "cross-build", TARGET, f"fixed,{part.feature}"]).stdout.strip()
            code = code_bytes(library, part.calls, Path(folder))
            rows.append([part.name, f"{code:,}", f"{stack_bytes(library, part.engine, Path(folder)):,}"])
            if part.budget_kib is not None and code > part.budget_kib * 1024:
                over.append(f"{part.name} is over {part.budget_kib} KiB")
    print_table(["", "code bytes", "stack bytes"], rows)
    if over:
        sys.exit("\n".join(over))


if __name__ == "__main__":
    main()
