"""Generates a suite of tests that misbehave, each with the verdict that it must get."""

import random
from typing import NamedTuple

from tests.support import write


class Kind(NamedTuple):
    weight: int
    verdict: str
    text: str


_HELLO = "\nCHECK: hello"
# The kinds in `hangs/` have a short time limit. The others have none, so that a busy machine changes no verdict.
KINDS = {
    "builtin": Kind(200, "PASS", "RUN: echo hello | FileCheck %s" + _HELLO),
    "programs": Kind(150, "PASS", "RUN: sh -c 'echo hello' | tr a-z a-z | sort | FileCheck %s" + _HELLO),
    "files": Kind(80, "PASS", "RUN: rm -rf %t && mkdir %t && echo hello > %t/a\nRUN: FileCheck %s < %t/a" + _HELLO),
    "forked": Kind(50, "PASS", "RUN: cat %s | sort | cat | sort | FileCheck %s" + _HELLO),
    "mismatch": Kind(60, "FAIL", "RUN: sh -c 'echo other' | FileCheck %s" + _HELLO),
    "early-exit": Kind(30, "FAIL", "RUN: sh -c 'echo hello; exit 3' | FileCheck %s" + _HELLO),
    "xfail": Kind(30, "XFAIL", "RUN: false\nXFAIL: *"),
    "xpass": Kind(10, "XPASS", "RUN: true\nXFAIL: *"),
    "unsupported": Kind(20, "UNSUPPORTED", "RUN: false\nREQUIRES: absent"),
    "malformed": Kind(10, "UNRESOLVED", "RUN: true\nREQUIRES: a &&"),
    "retried": Kind(10, "FAIL", "RUN: sh -c 'exit 1'\nALLOW_RETRIES: 2"),
    "crash": Kind(50, "FAIL", "RUN: sh -c 'ulimit -c 0; kill -SEGV $$'"),
    "crash-in-pipe": Kind(20, "FAIL", "RUN: sh -c 'ulimit -c 0; echo hello; kill -ABRT $$' | FileCheck %s" + _HELLO),
    "wanted-crash": Kind(20, "PASS", "RUN: not --crash sh -c 'ulimit -c 0; kill -ABRT $$'"),
    "kills-its-group": Kind(10, "FAIL", "RUN: sh -c 'sleep 600 & kill -9 0'"),
    "kills-its-worker": Kind(10, "UNRESOLVED", "RUN: sh -c 'sleep 600 & kill -9 $PPID; wait'"),
    "leak": Kind(20, "PASS", "RUN: sh -c 'sleep 600 &'"),
    "leak-in-pipe": Kind(10, "PASS", "RUN: sh -c 'sleep 600 & echo hello' | FileCheck %s" + _HELLO),
    "leak-without-env": Kind(5, "PASS", "RUN: sh -c 'env -i RUN_UNDER_TEST=$RUN_UNDER_TEST sleep 600 &'"),
    "daemon": Kind(10, "PASS", "RUN: %python -IS -c 'import os, time; os.fork() or (os.setsid(), time.sleep(600))'"),
    "leak-that-floods": Kind(5, "PASS", "RUN: sh -c 'yes &'"),
    "flood": Kind(20, "PASS", "RUN: head -c 20000000 /dev/zero"),
    "flood-and-fail": Kind(5, "FAIL", "RUN: sh -c 'yes hello | head -c 3000000 >&2; exit 1'"),
    "flood-into-check": Kind(10, "PASS", "RUN: sh -c 'yes hello | head -c 3000000' | FileCheck %s" + _HELLO),
    "flood-cut-off": Kind(10, "PASS", "RUN: yes | head -n 1"),
    "binary": Kind(10, "FAIL", r"RUN: sh -c 'printf \"\\0\\33[31m\\377\"; exit 1'"),
    "hangs/sleep": Kind(15, "TIMEOUT", "RUN: sleep 600"),
    "hangs/in-pipe": Kind(8, "TIMEOUT", "RUN: sleep 600 | sort | FileCheck %s" + _HELLO),
    "hangs/stopped": Kind(4, "TIMEOUT", "RUN: sh -c 'kill -STOP $$'"),
    "hangs/flooding": Kind(4, "TIMEOUT", "RUN: yes"),
    "hangs/in-builtin": Kind(4, "TIMEOUT", "RUN: rm -f %t && mkfifo %t && FileCheck %s --input-file %t" + _HELLO),
    "hangs/deaf": Kind(1, "TIMEOUT", "RUN: sh -c 'trap \"\" TERM; sleep 600'"),
}


def generate(root, size, seed):
    """Writes that many tests, with every kind among them, and gives {file name: verdict}."""
    chance = random.Random(seed)
    kinds = [*KINDS, *chance.choices(list(KINDS), [kind.weight for kind in KINDS.values()], k=size - len(KINDS))]
    chance.shuffle(kinds)
    files, verdicts = {"hangs/pylit.toml": 'timeout = "0.2s"', "others/pylit.toml": ""}, {}
    for number, kind in enumerate(kinds):
        folder, _, label = kind.rpartition("/")
        name = f"{number:05}-{label}.test"
        files[f"{folder or 'others'}/{name}"] = KINDS[kind].text + "\n"
        verdicts[name] = KINDS[kind].verdict
    write(root, files)
    return verdicts
