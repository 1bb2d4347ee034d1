"""Rules of the design that the import linter cannot state."""

import ast
import sys

from tests.support import REPO, run, write
from tests.tiered_suite import tiered_suite


def test_pylit_imports_no_private_module_of_the_standard_library():
    imported = set()
    for path in (REPO / "pylit").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    assert "hashlib" in imported
    assert {name for name in imported if name.startswith("_")} == {"__future__"}


def opened_files(cwd, *args):
    """Runs pylit, and returns the pid and the name of each file that it or a worker opens."""
    log = cwd / ".opened"
    script = f"""
import os, sys
log = os.open({str(log)!r}, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
def hook(event, values):
    if event == "open":
        os.write(log, f"{{os.getpid()}} {{os.path.basename(str(values[0]))}}\\n".encode())
sys.addaudithook(hook)
from pylit.cli import main
main(sys.argv[1:])
"""
    run([sys.executable, "-c", script, *args], cwd)
    return [line.split(" ", 1) for line in log.read_text().splitlines()]


def test_a_command_reads_its_configuration_once(tmp_path):
    opened = opened_files(tiered_suite(tmp_path), "smoke", "smoke-dev", "--all-lanes", "--html", "page.html")
    assert [name for _, name in opened].count("pylit.toml") == 1


def test_the_grammars_are_loaded_once_before_the_workers_fork(tmp_path):
    tests = {f"smoke/{number}.test": "UNSUPPORTED: absent\nRUN: sleep 0.1" for number in range(4)}
    opened = opened_files(write(tmp_path, tests | {"smoke-dev/a": ""}), "smoke", "-j2")
    parent = opened[0][0]
    grammars = sorted((name, pid) for pid, name in opened if name.endswith(".lark"))
    assert grammars == [("bash.lark", parent), ("conditions.lark", parent), ("grammar.lark", parent)]
