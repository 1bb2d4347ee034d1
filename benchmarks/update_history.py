"""Makes records for `update_drift.py` from a project's history, each with the edit that its maintainers made.

    python benchmarks/update_history.py GIT_DIR RECORDS.jsonl.gz | gzip > history.jsonl.gz

It starts from each recorded call of FileCheck that passes, and goes back through the commits of its test. It takes the
first commit that changed only check lines, and before which the checks fail on the recorded input. The test of a
record with the id `lld/ELF/a.s#2` is `test/ELF/a.s`.
"""

import argparse
import gzip
import json
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from filecheck.arguments import parse_arguments
from filecheck.match.engine import match
from filecheck.syntax.checkfile import read_checks
from filecheck.syntax.source import CannotCheck

SINCE = "2014-01-01"
MOST_COMMITS = 8  # that are tried for one test
MOST_PER_COMMIT = 3  # so that one sweeping commit does not decide the result
LONGEST_INPUT = 100_000
CHECK_LINE = re.compile(rb"\W*(?!RUN|REQUIRES|XFAIL|UNSUPP)[A-Z][-\w]*:")


class Revision(NamedTuple):
    commit: str
    old_blob: str
    new_blob: str


def git(repository: str, *args: str) -> bytes:
    return subprocess.run(["git", "--git-dir", repository, *args], capture_output=True).stdout


def revisions_by_path(repository: str) -> dict[str, list[Revision]]:
    """Returns the changes of each test, the newest first."""
    log = git(
        repository, "log", f"--since={SINCE}", "--no-renames", "--raw", "--no-abbrev", "--format=%H", "--", "test"
    )
    revisions = defaultdict(list)
    commit = ""
    for line in log.decode(errors="replace").splitlines():
        if not line.startswith(":"):
            commit = line[:7] or commit
            continue
        _, _, old_blob, new_blob, change, path = line.split(maxsplit=5)
        if change == "M":
            revisions[path].append(Revision(commit, old_blob, new_blob))
    return revisions


def exit_code(checks: bytes, record: dict[str, Any]) -> int:
    try:
        parsed = read_checks("", checks, parse_arguments(record["args"]).options)
    except CannotCheck:
        return 2
    return 0 if match(parsed, record["input"].encode("latin-1")).passed else 1


def all_but_checks(text: bytes) -> list[bytes]:
    return [line.strip() for line in text.split(b"\n") if line.strip(b" \t/#;@\r") and not CHECK_LINE.match(line)]


def records_with_edits(repository: str, records: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    revisions = revisions_by_path(repository)
    taken: Counter[str] = Counter()
    for record in records:
        path = "test/" + record["id"].partition("/")[2].partition("#")[0]
        if record["exit"] or len(record["input"]) > LONGEST_INPUT:
            continue
        for commit, *blobs in revisions[path][:MOST_COMMITS]:
            old, new = (git(repository, "cat-file", "blob", blob) for blob in blobs)
            if exit_code(new, record):
                break
            if exit_code(old, record) != 1:
                continue
            if all_but_checks(old) == all_but_checks(new) and taken[commit] < MOST_PER_COMMIT:
                taken[commit] += 1
                revisions[path] = []  # one record for each test
                texts = {"check": old.decode("latin-1"), "wanted": new.decode("latin-1")}
                yield {**record, **texts, "id": f"{record['id']}@{commit}", "exit": 1}
            break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", metavar="GIT_DIR")
    parser.add_argument("records")
    args = parser.parse_args()
    with gzip.open(args.records, "rt") as lines:
        for record in records_with_edits(args.repository, map(json.loads, lines)):
            print(json.dumps(record))


if __name__ == "__main__":
    main()
