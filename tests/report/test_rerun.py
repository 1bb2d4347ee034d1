"""The command that ends a failure's explanation finds that test, and no other."""

import json
import os
import sys

from tests.support import pylit, run, write

NAMES = [
    "a b'$c!.t",
    "-%s\\n\x01.t",
    "a\nb.t",
    "a\r\nb.t",
    "\x1b[31mred.t",
    "a\tb.t",
    "é\u202e.t",
    "a.t\x07\n",
    "a[x=1]",
]
if sys.platform == "linux":  # macOS refuses a name that is not UTF-8
    NAMES.append(os.fsdecode(b"caf\xe9.t"))


def test_any_bytes_in_a_name_survive_the_shell(tmp_path):
    suite = write(tmp_path / "suite", {name: f"RUN: false {number}\n" for number, name in enumerate(NAMES)})
    write(suite, {"pylit.toml": ""})
    printed = pylit(suite, *(f"./{name}" for name in NAMES), "-v", "-o", "../all.json").stdout
    failures = json.loads((tmp_path / "all.json").read_text())["tests"]
    assert len(failures) == len(NAMES)
    for failure in failures:
        assert f"Rerun: {failure['rerun']}\n" in printed
        done = run(["sh", "-c", failure["rerun"]], suite)
        assert (done.returncode, "(1 of 1)" in done.stdout) == (1, True), done.stderr
        assert failure["steps"][0]["text"].strip() in done.stdout
