"""Measures `filecheck --update` on recorded checks that fail, with LLVM's FileCheck as the judge of each edit.

    python benchmarks/update_drift.py --filecheck FileCheck-22 --diffs DIR RECORDS.jsonl.gz...

A record is a JSON object on one line: `id`, `args`, `check`, `input` (both as Latin-1), and LLVM's `exit`. One from
`update_history.py` also has `wanted`, the checks as the project's maintainers edited them.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from filecheck import cli


def outcome(record: dict[str, Any], folder: Path, oracle: str) -> tuple[str, bytes]:
    """What came of one record, and what the command said. An outcome in capitals is a fault."""
    old, text, checks = record["check"].encode("latin-1"), record["input"].encode("latin-1"), folder / "check.txt"
    checks.write_bytes(old)
    args, said = [checks.name, *record["args"]], bytearray()
    streams: dict[str, Any] = {"read_stdin": lambda: text, "write_stdout": said.extend, "write_stderr": said.extend}
    if cli.run(["--update", "--dump-input=never", *args], cwd=str(folder), env={}, **streams).code == 0:
        judged = subprocess.run([oracle, *args], cwd=folder, input=text, capture_output=True)
        is_as_wanted = checks.read_bytes().split() == record.get("wanted", "").encode("latin-1").split()
        result = "edited as the maintainers did" if is_as_wanted else "edited"
        return "LLVM REJECTS THE EDIT" if judged.returncode else result, bytes(said)
    if checks.read_bytes() != old:
        return "CHANGED WITHOUT SUCCESS", b""
    reason = re.search(rb"no confident edit: ([^(']*)", said)
    return re.sub(r"\d+", "N", reason[1].decode().splitlines()[0]) if reason else "the check file is refused", b""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--filecheck", default="FileCheck", help="LLVM's")
    parser.add_argument("--diffs", type=Path, metavar="DIR", help="keep the diff of each edit here")
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for path in args.files:
            before = counts.copy()
            with gzip.open(path, "rt") as lines:
                for record in (record for record in map(json.loads, lines) if record["exit"] == 1):
                    began = time.process_time()
                    result, diff = outcome(record, Path(folder), args.filecheck)
                    seconds.append(time.process_time() - began)
                    counts[result] += 1
                    if diff and args.diffs:
                        args.diffs.mkdir(exist_ok=True)
                        (args.diffs / record["id"].replace("/", "_")).write_bytes(diff)
            edited = sum(count for result, count in (counts - before).items() if result.startswith("edited"))
            print(f"{path.name}: {edited} of {(counts - before).total()} edited", flush=True)
    for result, count in counts.most_common():
        print(f"{count:6} {result}")
    print(f"CPU seconds for one file: median {median(seconds):.3f}, most {max(seconds):.1f}")
    return int(any(result.isupper() for result in counts))


if __name__ == "__main__":
    sys.exit(main())
