"""The parts of lit that a suite uses as a library give the answers that lit's give."""

import json
import os

import pytest

from pylit.compat.isolation import Isolation
from pylit.compat.lit_modules import SERVED_NAMES, import_module
from tests.compat.support import SHTEST, find
from tests.support import BIN, run, write

ASKS = r"""
    import itertools, json, lit.discovery as D, lit.ShUtil as U, lit.TestRunner as R
    from lit.BooleanExpression import BooleanExpression
    here = os.path.dirname(__file__)

    def plain(value):
        if isinstance(value, (list, tuple)):
            return [plain(item) for item in value]
        return [type(value).__name__, plain(sorted(vars(value).items()))] if hasattr(value, "__dict__") else value

    def attempt(function):
        try:
            return plain(function())
        except ValueError:
            return "refused"

    class Names(BooleanExpression):
        def parseMATCH(self):
            self.seen.append(self.token)
            super().parseMATCH()

    def evaluate(condition):
        parser = Names(condition, {"a", "x-y"})
        parser.seen = []
        return parser.parseAll(), parser.seen

    def execute(line, shell, timeout=0):
        results = []
        ending = R.executeShCmd(U.ShParser(line, False, True).parse(), shell, results, timeout)
        last = results[-1]
        return ending, [each.exitCode for each in results], last.stdout, last.timeoutReached, shell.cwd

    lines = ['a -x "b c"d *.c 2>&1 <in | e >>f; g && ! h || A=1 i &> j', "a '' b & c", "| a", "a;", ""]
    words = ["a", "{{x.*}}", "b", "!", "&&", "||", "(", ")"]
    conditions = [" ".join(each) for size in range(5) for each in itertools.product(words, repeat=size)]
    shell = R.ShellEnvironment(here, {"PATH": os.environ["PATH"]})
    commands = ["cd inner && export A=1", "printenv A | cat", "false | true", "sh -c 'exit 3' || ls", "nope || true"]
    commands += ["true & true", "export A=2 | cat", "printenv A"]
    suite, path = D.getTestSuite(here + "/inner/sub/b.test", lit_config, {})
    answers = {
        "tokens": [attempt(lambda: list(U.ShLexer(line).lex())) for line in lines],
        "trees": [attempt(U.ShParser(line, pipefail=True).parse) for line in lines],
        "conditions": {each: attempt(lambda: evaluate(each)) for each in [*conditions, "a || b && !(a)", "a $"]},
        "commands": [execute(line, shell) for line in commands],
        "tests": sorted(test.getFullName() for test in D.find_tests_for_inputs(lit_config, [here + "/inner"])),
        "suite": [suite.name, path, D.dirContainsTestSuite(here + "/inner", lit_config)],
        "local": sorted(D.getLocalConfig(suite, ("sub",), lit_config, {}).suffixes),
    }
    answers["negated"] = R.executeShCmd(U.Pipeline([U.Command(["false"], [])], True), shell, [])
    shell.change_dir("sub")
    answers["folder"] = shell.cwd
    if lit_config.params.get("slow"):
        answers["timeout"] = execute("sleep 60", shell, 0.2)
    with open(os.path.join(here, "answers.json"), "w") as stream:
        json.dump(answers, stream)
    sys.exit(3)
"""


def test_the_answers_are_lits(tmp_path, lit):
    inner = {"lit.cfg": SHTEST, "a.test": "", "sub/lit.local.cfg": "config.suffixes = ['.c']", "sub/b.c": ""}
    write(tmp_path, {"lit.cfg": ASKS, **{f"inner/{name}": text for name, text in inner.items()}})

    def answers(*command):
        done = run([*command, "."], tmp_path)
        file = tmp_path / "answers.json"
        assert file.exists(), done.stderr
        found = json.loads(file.read_text())
        file.unlink()
        return found

    ours = answers(BIN / "pylit", "-Dslow=1")
    ending, _, _, has_timed_out, _ = ours.pop("timeout")  # lit needs psutil for this one
    assert ending == [-9, "The time limit of 0.2 s ran out"] and has_timed_out
    assert ours == answers(lit)
    assert ours["tests"] == ["suite :: a.test", "suite :: sub/b.c"]


@pytest.mark.parametrize("name", SERVED_NAMES)
def test_each_module_has_what_any_module_has(name):
    with Isolation(os.environ):
        module = import_module(name)
        assert os.path.isfile(module.__file__) and module.__doc__ and module.__spec__.name == name
        assert set(module.__all__) <= set(dir(module))
        assert hasattr(module, "__path__") == (name in ("lit", "lit.formats", "lit.llvm"))


def test_a_suite_can_look_for_a_module_and_add_one(tmp_path):
    config = """
        import importlib.util, lit.formats
        assert importlib.util.find_spec("lit.ProgressBar") is None
        lit.formats.__path__.append(os.path.dirname(__file__))
        from lit.formats.mine import NAME
        config.environment["NAME"] = NAME
    """
    write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": config, "mine.py": "NAME = 'mine'", "a.test": ""})
    assert find(tmp_path)["a.test"].settings.env["NAME"] == "mine"


@pytest.mark.parametrize(
    ("definition", "flags"),
    [
        ("", ""),
        ("config.substitutions.append(('%analyze', '-z3'))", "-z3"),
        ("llvm.add_tool_substitutions([lit.llvm.subst.ToolSubst('%analyze', '-z3')])", "-z3"),
        ("config.substitutions.append(('%analyzer_dir', '/'))", ""),
    ],
)
def test_the_analyzer_gets_the_suites_flags_if_it_has_any(tmp_path, definition, flags):
    config = f"""
        import lit.llvm
        config.llvm_tools_dir, config.target_triple, config.host_triple = os.path.dirname(__file__), "", ""
        lit.llvm.initialize(lit_config, config)
        llvm = lit.llvm.llvm_config
        llvm.use_clang()
        {definition}
    """
    files = {"clang": "#!/bin/sh\necho /include", "a.test": "RUN: %clang_analyze_cc1"}
    test = find(write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": config, **files}))["a.test"]
    (step,) = test.format.plan(test).steps
    assert step.text.partition("-nostdsysteminc")[2].split() == f"-analyze {flags} -setup-static-analyzer".split()
