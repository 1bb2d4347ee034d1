"""Runs the examples in the manual, so that they cannot go stale.

Each page is one bash session, in a git repository that holds a copy of this one's tiers and `pylit.toml`.

- A block with `title="PATH"` after its language is written to that file.
- In a `console` block each `$ ` line is run. The lines under it must appear in its output, in that order; `...` stands
  for any text, and times and the order of results may differ.
- A `python` block with no title is run, a `toml` block must load, and pylit must accept each of its commands in an
  `sh` block.
- `<!-- needs: PROGRAM... -->` skips the page without those programs.
"""

import re
import shlex
import shutil
import sys
from importlib import import_module

import pytest

from pylit.cli._parser import COMMANDS, CommandParser
from pylit.suite.project import Projects
from tests.support import REPO, run, tool

PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]
FENCE = re.compile(r'^(`{3,})(\w*)(?: title="([^"]+)")?\n(.*?)^\1$', re.M | re.S)
PACKAGES = {"cc": "gcc", "ctest": "cmake"}  # for the programs that are not named after theirs
MARK = "@@ example ended with "
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def steps(text):
    """Pairs of a shell command and the lines that it must print."""
    for _, language, title, body in FENCE.findall(text):
        if title:
            path = shlex.quote(title)
            yield f'mkdir -p "$(dirname {path})" && printf %s {shlex.quote(body)} > {path}', []
        elif language == "python":
            yield shlex.join([sys.executable, "-c", body]), []
        elif language == "console":
            for example in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.M)[1:]:
                command, *expected = example.splitlines()
                yield command, [line for line in expected if line.strip() not in ("", "...")]


def evened(line):
    return " ".join(re.sub(r"\d+\.\d+ ?m?s\b|\(\d+ of |\d+ workers", "#", line).split())


def unmatched(expected, output):
    lines = [evened(line) for line in output.splitlines()]
    position = 0
    for line in expected:
        pattern = re.compile(".*".join(map(re.escape, evened(line).split("..."))))
        is_result = " :: " in line and " of " in line
        found = [n for n in range(0 if is_result else position, len(lines)) if pattern.fullmatch(lines[n])]
        if not found:
            return line
        position = position if is_result else found[0] + 1
    return None


@each_page
def test_the_examples_do_what_the_page_shows(page, tmp_path):
    text = page.read_text()
    for program in " ".join(re.findall(r"<!-- needs: (.*?) -->", text)).split():
        tool(program, PACKAGES.get(program, program))
    root = tmp_path / "project"
    for folder in ("smoke", "smoke-limbo", "smoke-dev", "examples"):
        shutil.copytree(REPO / folder, root / folder)
    shutil.copy(REPO / "pylit.toml", root)
    examples = list(steps(text))
    script = ["exec 2>&1", "git init -q && git add -A && git commit -qm start"]
    script += [f'{command}\necho "{MARK}$?"' for command, _ in examples]
    (tmp_path / "gitconfig").write_text("[user]\nname = runtime-team\nemail = team@example.org\n")
    env = {"PYLIT_TODAY": "2026-12-25", "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}
    pieces = re.split(rf"{MARK}(\d+)\n", run(["bash", "-c", "\n".join(script)], root, env, timeout=300).stdout)
    for (command, expected), output, status in zip(examples, pieces[:-1:2], pieces[1::2], strict=True):
        output = output.replace(f"{root}/", "")
        assert unmatched(expected, output) is None, f"$ {command}\n{output}"
        assert status == "0" or expected, f"$ {command}\n{output}"


@each_page
def test_commands_that_are_only_shown_are_accepted(page):
    blocks = [body for _, language, title, body in FENCE.findall(page.read_text()) if language == "sh" and not title]
    for line in re.findall(r"^(?:\w+=\S+ )*pylit ([^|&;>\n]*)", "".join(blocks).replace("\\\n", ""), re.M):
        words = [word for word in shlex.split(line, comments=True) if not word.startswith("@")]
        name = words.pop(0) if words[0] in COMMANDS else "run"
        parser = CommandParser(name, "")
        import_module(f"pylit.cli.{name}").add_arguments(parser)
        assert parser.read(words)


@each_page
def test_configurations_that_are_only_shown_load(page, tmp_path):
    for number, (_, language, title, body) in enumerate(FENCE.findall(page.read_text())):
        if language == "toml" and not title and not re.search(r"^(since =|\[tool\.(?!pylit))", body, re.M):
            (folder := tmp_path / str(number)).mkdir()
            (folder / ("pyproject.toml" if "[tool." in body else "pylit.toml")).write_text(body)
            assert Projects().governing(str(folder)).file


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text())):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_reference_has_every_command_and_flag_of_a_run():
    reference = (REPO / "docs/commands.md").read_text()
    flags = re.findall(r"^  (?:-\S+(?: \S+)?, )*(--[\w-]+)", run(["pylit", "--help"], REPO).stdout, re.M)
    assert len(flags) > 50
    assert [word for word in [*flags, *(f"pylit {name}" for name in COMMANDS)] if word not in reference] == []
