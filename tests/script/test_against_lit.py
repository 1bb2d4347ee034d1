"""Generated test files are read as lit 23 reads them, down to the text of each command."""

import json
import os
import random
from collections import Counter
from pathlib import Path

from pylit.model.errors import PylitError
from pylit.model.options import RunOptions
from pylit.script.directives import parse
from pylit.script.eligibility import allowed_retries, expected_to_fail, unsupported_attempt
from pylit.script.protect import restore
from pylit.script.substitution import commands
from tests.script.support import make_test
from tests.support import run

COUNT = int(os.environ.get("PYLIT_GENERATED_SCRIPTS", "1500"))
BARE_WORDS = r"""
%s %S %p %t %/s %/t %:t %:S %{s:real} %{/t:real} %{/t:regex_replacement} %{/S:regex_replacement} %/et %basename_t
%{s:basename} %{s:stem} %{t:stem} %{pathsep} %{fs-src-root} %{fs-tmp-root} %{fs-sep} %{readfile:%t}
%% %%% % %x %{x} %{y} %{z} %{x %cc %cc1 tool my-tool tool.c f(7) \ \1 %(line) %(line+2) %(line-9) %(line*2) é
%} %else XFAIL: END.
"""
WORDS = [*BARE_WORDS.split(), "%(line + 1)", "%if a %{", "%if %{", "%} %else %{", "", "\t"]
SUBSTITUTIONS = [
    ("%cc1", "%cc -cc1", False, False),
    ("%cc", r"cc\1 %%s %t", False, False),
    ("%{y}", "%{x} %if b %{B%}", False, False),
    ("%{z}!", "%", False, False),
    (r"(?<![-.])\btool\b(?![-.])", "/bin/T", False, False),
    (" tool ", " spaced ", False, False),
    (r"^\s*%x", "anchored", False, False),
    (r"f\((\d)\)", r"<\1\\>", False, True),
    ("%x{1}", "%{pathsep}", False, False),
]
FEATURES = ["a", "b", "c", "t=x86-linux"]


def condition(rng, depth=2):
    if rng.random() < 0.03:
        return rng.choice(["*", "a b", "a &", "(a", "{{[}}", "{{a", "", "a \\", "a/b", "{{}}}"])
    if depth and rng.random() < 0.5:
        form = rng.choice(["!{}", "({})", "{} && {}", "{}||{}"])
        return form.format(condition(rng, depth - 1), condition(rng, depth - 1))
    return rng.choice([*FEATURES, "true", "false", "x86", "t={{.*}}-linux", "{{a|b}}", "{{t.}}{{.+}}", "{{tr..}}"])


def command(rng, depth=2):
    words = []
    for _ in range(rng.randrange(4)):
        if depth and rng.random() < 0.2:
            words.append(f"%if {condition(rng, 1) or 'a'} %{{{command(rng, depth - 1)}%}}")
            words += [f"%else %{{{command(rng, depth - 1)} %}}"] * rng.randrange(2)
        else:
            words.append(rng.choice(WORDS))
    return rng.choice([" ", " ", ""]).join(words)


def directive(rng):
    keyword = rng.choices(
        ["RUN:", "DEFINE:", "REDEFINE:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "ALLOW_RETRIES:", "END."],
        [20, 4, 2, 3, 2, 1, 1, 1],
    )[0]
    if keyword == "RUN:":
        text = command(rng)
    elif "DEFINE" in keyword:
        text = f"{rng.choice(['%{x}', '%{x}', '%{y}', '%{z}', '%{pathsep}', '%{a.b}'])} = {command(rng)}"
    elif keyword in ("ALLOW_RETRIES:", "END."):
        text = rng.choice(["", "2", "+1 ", "x"])
    else:
        text = ", ".join(condition(rng) for _ in range(rng.randint(1, 2)))
    if rng.random() < 0.2:
        cut = rng.randint(0, len(text))
        text = f"{text[:cut]}\\{rng.choice(['', ' '])}\n# {keyword}{rng.choice(['', ' '])}{text[cut:]}"
    return rng.choice(["// ", "", ";", "X"]) + keyword + rng.choice([" ", ""]) + text + rng.choice(["", "", " ", "\r"])


def ours(root, name, limits, **settings):
    test = make_test(root, name, limit_to_features=frozenset(limits), **settings)
    try:
        script = parse(Path(test.file).read_bytes(), test.file)
        xfail = expected_to_fail(script, test)
        if unsupported_attempt(script, test):
            return "UNSUPPORTED"
        lines = [[restore(text), line] for text, line in commands(script, test)]
    except PylitError:
        return "UNRESOLVED"
    return [xfail, allowed_retries(script, test, RunOptions()), lines]


def test_generated_files_are_read_as_lit_reads_them(tmp_path, lit):
    rng, cases, texts = random.Random(23), [], []
    (tmp_path / "real").mkdir()
    (tmp_path / "a b@&c").symlink_to("real")
    for index in range(COUNT):
        name = f"a b@&c/{index}.x.c"
        texts.append("\n".join(directive(rng) for _ in range(rng.randint(1, 4))) + "\n")
        (tmp_path / name).write_text(texts[-1], encoding="utf-8", newline="")
        cases.append(
            {
                "root": str(tmp_path),
                "name": name,
                "features": rng.sample(FEATURES, 2),
                "limits": ["a"] if rng.random() < 0.05 else [],
                "substitutions": rng.sample(SUBSTITUTIONS, rng.randrange(7)),
                "recursion_limit": rng.choice([None, None, 1, 4]),
            }
        )
    python = Path(lit).read_text().splitlines()[0].removeprefix("#!").split()
    done = run([*python, Path(__file__).with_name("lit_oracle.py")], tmp_path, input=json.dumps(cases), timeout=600)
    expected = json.loads(done.stdout or "null")
    assert expected, done.stderr
    for text, case, theirs in zip(texts, cases, expected, strict=True):
        assert ours(**case) == theirs, (text, case)
    kinds = Counter(each if isinstance(each, str) else "commands" for each in expected)
    assert kinds["commands"] > COUNT / 3 and kinds["UNRESOLVED"] > COUNT / 20 < kinds["UNSUPPORTED"]
