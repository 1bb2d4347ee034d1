"""Measures generated checks on recorded output, with LLVM's FileCheck as the judge.

    python benchmarks/generated_checks.py --filecheck FileCheck-22 --clang clang-22 RECORDS.jsonl.gz...

A record is a JSON object on one line, whose `input` is a tool's output as Latin-1. Checks are generated for each
distinct input that is LLVM IR or MLIR. With --clang, they are also generated for assembly, which is made by compiling
some of the IR for four targets. Each set of checks must pass on its output and on a renumbering of it, must come out
the same when generated again from the renumbering, and should fail on each seeded miscompile.
"""

import argparse
import gc
import gzip
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from filecheck.functions import detect_style
from filecheck.generate import Checkout, Request, generate
from filecheck.syntax.source import Options
from filecheck.update import NoEdit, Sample

TARGETS = {
    "x86-64": ["--target=x86_64-linux-gnu"],
    "AArch64": ["--target=aarch64-linux-gnu"],
    "AMDGPU": ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib"],
    "RISC-V": ["--target=riscv64-linux-gnu"],
}
STRING = r'"(?:[^"\\\n]|\\.)*"'
COMMENT = {"llvm": r" +; preds.*", "mlir": r"\s*//.*", "asm": r"\s+(?:#|//|;) .*"}
VALUE = r"%[-\w$.]+"
REGISTER = r"%[a-z]\w+|\b[xwsvatdq][0-9]+\b"


def renumbered(text: str, style: str) -> str:
    """Gives every value, block, attribute group, metadata node and local label another name."""
    if style == "asm":
        return re.sub(r"(\.L(?:BB|CPI|JTI|tmp|func_end|func_begin|pcrel_hi))([0-9]+)", r"\g<1>7\2", text)
    if style == "mlir":
        text = re.sub(r"#(map|set|loc)([0-9]*)\b(?![.<])", r"#\g<1>7\2", text)
        return re.sub(rf"{STRING}|([%^])([-\w$.]+)", lambda at: f"{at[1]}v{at[2]}" if at[1] else at[0], text)
    types = set(re.findall(rf"^({VALUE}) = type ", text, re.MULTILINE))
    numbers: dict[str, int] = {}

    def rename(found: re.Match[str]) -> str:
        if found[0][0] == '"' or found[0] in types:
            return found[0]
        if found[0][0] in "!#@":
            return f"{found[0][0]}{int(found[0][1:]) + 97}"
        number = numbers.setdefault(found[0].strip("%"), len(numbers) + 1000)
        return f"%{number}" if found[0][0] == "%" else str(number)

    tokens = rf'"[^"\n]*"|{VALUE}|[!#@][0-9]+(?![\w$.-])|^[-\w$.]+(?=:(?: +;|$))'
    return re.sub(tokens, rename, text, flags=re.MULTILINE)


def code_lines(lines: list[str], style: str) -> list[int]:
    """Returns the numbers of the lines in which a change is a miscompile."""
    if style == "mlir":
        return [number for number, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("//")]
    if style == "asm":
        return [number for number, line in enumerate(lines) if re.match(r"\t[a-z]", line)]
    return [number for number, line in enumerate(lines) if re.match(r"define |  +[^ ;]|@", line)]


def _changed(line: str, regex: str, change: Callable[[str], str], rng: random.Random) -> str:
    """Changes one match outside the strings."""
    places = [found for found in re.finditer(rf"{STRING}|(?P<it>{regex})", line) if found["it"] is not None]
    if not places:
        return line
    place = rng.choice(places)
    return line[: place.start()] + change(place[0]) + line[place.end() :]


def _other_operand(line: str, above: str, style: str, rng: random.Random) -> str:
    results, equals, operands = line.rpartition(" = ") if style == "asm" else line.partition(" = ")
    if not equals:
        results, operands = "", line
    regex = REGISTER if style == "asm" else VALUE
    others = re.findall(regex, above)
    is_header = operands.startswith("define") or line.rstrip().endswith((":", "{"))  # its names define values
    if not others or is_header:
        return line
    return results + equals + _changed(operands, regex, lambda _: rng.choice(others), rng)


def _mutations(style: str, above: str, rng: random.Random) -> dict[str, Callable[[str], str]]:
    number = r"(?<![\w.%#!@^\"-])[0-9]+(?![\w.])" if style != "asm" else r"(?<![\w.%])[0-9]+(?![\w.])"
    flags = r"\b(?:nsw|nuw|inbounds|volatile|tail|noundef|signext|zeroext|fast|exact|nonnull|private|glc|lock) "
    opcode = r"(?<![\w.%@!#-])(?:add|sub|mul|shl|load|store|call)\b" if style == "llvm" else r"^\s*(?=[a-z])"
    added = {"llvm": "  call void @added()", "mlir": '    "test.added"() : () -> ()', "asm": "\tnop"}[style]
    return {
        "constant": lambda line: _changed(line, number, lambda it: rng.choice([str(int(it) + 1), it + "0"]), rng),
        "type": lambda line: _changed(line, r"(?<![\w.%@])[if](?:8|16|32|64)\b(?![.\w])", lambda it: it + "0", rng),
        "flag lost": lambda line: _changed(line, flags, lambda _: "", rng),
        "flag added": lambda line: _changed(line, opcode, lambda it: _with_flag(it, style), rng),
        "operand": lambda line: _other_operand(line, above, style, rng),
        "argument lost": lambda line: _changed(line, r", [^,()\[\]{}<>\"]+(?=[,)]|$)", lambda _: "", rng),
        "argument added": lambda line: _changed(line, r"\(|\)|$", _with_argument, rng),
        "line lost": lambda line: "",
        "line added": lambda line: f"{line}\n{added}" if line[0] != "@" else line,
        "line repeated": lambda line: f"{line}\n{line}" if line[0] != "@" and not line.startswith("define") else line,
    }


def _with_flag(opcode: str, style: str) -> str:
    if style != "llvm":
        return opcode + "v"
    return {"call": "tail call", "load": "load volatile", "store": "store volatile"}.get(opcode, opcode + " nuw")


def _with_argument(at: str) -> str:
    return {"(": "(i32 %added, ", ")": ", i32 %added)", "": ", i32 %added"}[at]


def miscompiles(text: str, style: str, rng: random.Random) -> Iterator[tuple[str, str, str]]:
    """Yields one miscompile of each kind that the text allows: the kind, the changed line, and the whole new text."""
    lines = text.split("\n")
    candidates = code_lines(lines, style)
    for kind in _mutations(style, "", rng):
        for number in rng.sample(candidates, min(len(candidates), 30)):
            line = re.sub(rf"({STRING})|{COMMENT[style]}", r"\1", lines[number])
            changed = _mutations(style, lines[number - 1], rng)[kind](line)
            if changed != line:
                yield (
                    kind,
                    changed or line,
                    "\n".join([*lines[:number], *filter(None, [changed]), *lines[number + 1 :]]),
                )
                break


def checks_for(text: str, old: bytes = b"") -> bytes:
    return generate(old, [Sample(Options(), text.encode("latin-1"))], Request(), Checkout()).text


def measure(name: str, text: str, style: str, oracle: str) -> Counter[str]:
    """Returns the counts for one output, and prints each thing that went wrong."""
    counts = Counter(outputs=1)
    try:
        checks = checks_for(text)
    except NoEdit as refusal:
        print(f"{name}: refused: {refusal}")
        return counts
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(checks)

        def exit_code(output: str) -> int:
            command = [oracle, "--dump-input=never", file.name]
            return subprocess.run(command, input=output.encode("latin-1"), capture_output=True).returncode

        other = renumbered(text, style)
        results = {
            "generated": True,
            "pass": exit_code(text) == 0,
            "survive a renumbering": exit_code(other) == 0,
            "are unchanged by it": checks_for(other, checks) == checks,
        }
        for result, holds in results.items():
            counts[result] += holds
            if not holds:
                print(f"{name}: not true that they {result}")
        for kind, line, miscompiled in miscompiles(text, style, random.Random(name)):
            counts["miscompiles"] += 1
            is_caught = exit_code(miscompiled) == 1
            counts["caught"] += is_caught
            if not is_caught:
                print(f"{name}: missed {kind}: {line[:150]!r}")
    return counts


def recorded_outputs(paths: list[Path]) -> dict[str, dict[str, str]]:
    """Returns the distinct inputs by their style and their record's id."""
    ids = {}
    for path in paths:
        with gzip.open(path, "rt") as lines:
            for record in map(json.loads, lines):
                ids.setdefault(record["input"], record["id"])
    by_style: dict[str, dict[str, str]] = defaultdict(dict)
    for text, name in ids.items():
        by_style[detect_style(text)][name] = text
    return by_style


def assembly(modules: dict[str, str], clang: str, flags: list[str], count: int) -> Iterator[tuple[str, str]]:
    """Yields the assembly of the first `count` modules, in a seeded order, that compile for another target."""
    names = sorted(name for name, text in modules.items() if "\ndefine " in text and len(text) < 100_000)
    random.Random(0).shuffle(names)
    for index, name in enumerate(names):
        module = re.sub(r'"(?:target|tune)-\w+"="[^"]*"|\boptnone\b', "nounwind", modules[name])
        module = re.sub(r"(?m)^target .*", "", module)
        command = [clang, *flags, "-O2" if index % 2 else "-O0", "-w", "-S", "-x", "ir", "-", "-o", "-"]
        done = subprocess.run([*command, "-fno-crash-diagnostics"], input=module.encode("latin-1"), capture_output=True)
        if done.returncode == 0 and detect_style(done.stdout.decode("latin-1")) == "asm":
            yield name, done.stdout.decode("latin-1")
            count -= 1
            if not count:
                return


def growth() -> None:
    """Times one function and many small ones, each at two sizes."""
    gc.disable()  # as the `filecheck` command does
    steps = ["%{1} = add nsw i32 %{0}, {1}", "%{1} = mul i32 %{0}, %0", "%{1} = call i32 @g(i32 %{0}, ptr @h) #0"]
    for lines in (10_000, 100_000):
        for size in (lines, 20):
            body = "".join(f"  {steps[at % 3].format(at, at + 1)}\n" for at in range(size - 3))
            text = "".join(f"define i32 @f{n}(i32 %0) {{\n{body}  ret i32 %1\n}}\n" for n in range(lines // size))
            began = time.process_time()
            checks = checks_for(text)
            middle = time.process_time()
            checks_for(text.replace("  %2 = ", "  %new = freeze i32 %0\n  %2 = ", 1), checks)
            seconds = f"{middle - began:.2f} s, and {time.process_time() - middle:.2f} s again after a change"
            print(f"{lines} lines in functions of {size}: {seconds}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, help="with none, only the time is measured")
    parser.add_argument("--filecheck", default="FileCheck", help="LLVM's")
    parser.add_argument("--clang", help="the compiler that makes the assembly")
    parser.add_argument("--modules", type=int, default=200, help="how many to compile for each target")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth recorded output")
    parser.add_argument("-j", "--jobs", type=int, help="how many to measure at once (default: one for each core)")
    args = parser.parse_args()
    if not args.files:
        growth()
        return 0
    recorded = recorded_outputs(args.files)
    groups = [(style, style, list(recorded[style].items())[:: args.every]) for style in ("llvm", "mlir")]
    for target, flags in TARGETS.items() if args.clang else ():
        groups.append((target, "asm", assembly(recorded["llvm"], args.clang, flags, args.modules)))
    all_pass = True
    with ProcessPoolExecutor(args.jobs) as pool:
        for title, style, outputs in groups:
            measured = [pool.submit(measure, name, text, style, args.filecheck) for name, text in outputs]
            counts = sum((each.result() for each in measured), Counter())
            print(f"{title}: " + ", ".join(f"{count} {result}" for result, count in counts.items()))
            all_pass &= counts["pass"] == counts["generated"]
    return 0 if all_pass else 1


if __name__ == "__main__":
    sys.exit(main())
