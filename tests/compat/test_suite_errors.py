"""A bad configuration is an error that names its file, its line and the cause."""

import pytest

from pylit.model.errors import PylitError
from tests.compat.support import SHTEST, Remarks, find
from tests.support import pylit, write


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("x = 1\nx / 0", 2, "ZeroDivisionError: division by zero\n  x / 0"),
        ("\nif x", 2, "SyntaxError"),
        (
            "import lit.util\nlit.util.wich('cc')",
            2,
            "not provide 'lit.util.wich'\n  lit.util.wich('cc')\n  Did you mean",
        ),
        ("from lit.formats import ShTests", 1, "not provide 'lit.formats.ShTests'"),
        ("import lit.ProgressBar", 1, "not provide 'lit.ProgressBar'"),
        ("from lit import format", 1, "Did you mean 'formats'?"),
        ("config.llvm_tools_dir", 1, "give pylit the build directory"),
        ("from lit.llvm import llvm_config\nllvm_config.use_lld()", 2, "give pylit the build directory"),
        ("try:\n  lit_config.fatal('no GPU')\nexcept Exception: pass", 2, "no GPU"),
        ("lit_config.substitute('%(mode)s')", 1, "--param mode=VALUE"),
        ("lit_config.load_config(config, '/nowhere/lit.cfg')", 1, "cannot read the configuration /nowhere/lit.cfg"),
        ("lit_config.run_command_cached(['false'])", 1, "cannot run"),
        ("sys.exit(3)", 1, "sys.exit(3)"),
        ("import json\njson.loads('{')", 2, "JSONDecodeError"),
        ("config.recursiveExpansionLimit = -1", 1, "recursiveExpansionLimit"),
        ("lit_config.maxIndividualTestTime = '20'", 1, "number of seconds"),
        ("config.suffixes = None", None, "config.suffixes must be a set"),
        ("config.test_retry_attempts = 'two'", None, "config.test_retry_attempts must be a number"),
        ("config.available_features = 'gpu'", None, "must be a set of strings"),
        ("import lit.formats\nconfig.test_format = lit.formats.ShTest", None, "lit.formats.ShTest()"),
        ("x = 1".encode("utf-16"), 1, "UTF-16"),
        (b"\n# \xe9\nx = '\xe9'", 3, "utf-8"),
    ],
)
def test_the_error_is_placed(tmp_path, source, line, words):
    write(tmp_path, {"lit.cfg": SHTEST, "sub/a.test": ""})
    (tmp_path / "sub/lit.local.cfg").write_bytes(source if isinstance(source, bytes) else source.encode())
    with pytest.raises(PylitError) as caught:
        find(tmp_path)
    assert (caught.value.file, caught.value.line) == (f"{tmp_path}/sub/lit.local.cfg", line)
    assert words in str(caught.value)


def test_an_error_in_a_helper_says_how_it_was_reached(tmp_path):
    config = "sys.path.append(os.path.dirname(__file__))\nimport helper\nhelper.probe()\n"
    write(tmp_path, {"lit.cfg": config, "helper.py": "def probe():\n    return {}['gpu']\n"})
    done = pylit(tmp_path, ".")
    assert done.returncode == 2
    assert "helper.py:2: KeyError: 'gpu'" in done.stderr and "lit.cfg:3" in done.stderr
    assert "compat" not in done.stderr


def test_a_helper_whose_name_starts_with_lit_is_not_taken_for_lit(tmp_path):
    config = "sys.path.append(os.path.dirname(__file__))\nfrom lit_helpers import probe\n"
    write(tmp_path, {"lit.cfg": config, "lit_helpers.py": ""})
    with pytest.raises(PylitError, match=r"lit\.cfg:2: ImportError: cannot import name 'probe' from 'lit_helpers'"):
        find(tmp_path)


def test_a_reported_error_stops_the_run_once_all_are_out(tmp_path):
    write(tmp_path, {"lit.cfg": SHTEST + "lit_config.error('one')\nlit_config.error('two')", "a.test": ""})
    with pytest.raises(PylitError, match="no test was run"):
        find(tmp_path, notes=(notes := Remarks()))
    assert [level for level, _ in notes.said] == ["error", "error"]


@pytest.mark.parametrize(
    ("setting", "path", "words"),
    [
        ("test_format = None", ".", "config.test_format is not set"),
        ("suffixes = []", ".", "those are []"),
        ("suffixes = ['.c']", "a.test", "those are ['.c']"),
        ("excludes = ['a.test']", "a.test", "config.excludes has 'a.test'"),
        ("standalone_tests, config.suffixes = True, []", ".", "each test must be named"),
    ],
)
def test_the_setting_that_leaves_no_tests_is_named(tmp_path, setting, path, words):
    write(tmp_path, {"lit.cfg": f"{SHTEST}config.{setting}", "a.test": ""})
    notes = Remarks()
    assert find(tmp_path / path, notes=notes) == {}
    ((level, text),) = notes.said
    assert level == "warning" and text.startswith(f"{tmp_path}/lit.cfg: ") and words in text


def test_a_configuration_that_cannot_be_copied(tmp_path):
    write(tmp_path, {"lit.cfg": SHTEST + "config.helper = os", "sub/lit.local.cfg": ""})
    with pytest.raises(PylitError, match=r"lit\.local\.cfg: the configuration above this one cannot be copied"):
        find(tmp_path)
