"""A small suite with every kind of result, on two lanes, for the tests of what other tools and reports make of it."""

from tests.support import write

TODAY = {"PYLIT_TODAY": "2027-03-20"}
TIERS = ("smoke", "smoke-dev")


def timebox(until, reason="waits for a release", more=""):
    return f"version = 1\nfrom = 'smoke'\nsince = 2026-12-01\nuntil = {until}\nreason = '''{reason}'''\n{more}"


def tiered_suite(root, extra=None):
    """`size.test` fails on lane next alone, at its line 4. Each lane's `version` adds a line to versions.log."""
    files = {
        "pylit.toml": """
            name = "demo"
            [lane.field]
            default = true
            env = { SIZE = "257" }
            version = "echo field >> versions.log; echo clang 19"
            [lane.next]
            env = { SIZE = "288" }
            version = "echo next >> versions.log; echo clang 22"
            [[skip]]
            tests = ["slow.test"]
            reason = "takes a day"
            """,
        "smoke/size.test": """
            RUN: true
            RUN: sh -c 'printf "start\\nblock size $SIZE\\nend\\n"' | FileCheck %s
            CHECK: start
            CHECK: block size 257
            """,
        "smoke/cases.test": "RUN-EACH: gpu = a, b\nRUN: true\n",
        "smoke/known.test": "XFAIL: *\nRUN: false\n",
        "smoke/slow.test": "RUN: false\n",
        "smoke/wide.test": "REQUIRES: int128\nRUN: false\n",
        "smoke-dev/broken.test": "RUN: false\n",
        "smoke-dev/broken.test.timebox": timebox("2027-06-01"),
        "smoke-dev/mended.test": "RUN: true\n",
        "smoke-dev/mended.test.timebox": timebox("2027-03-19"),
    }
    return write(root, files | (extra or {}))


# A lit suite whose sources are of no use without the configuration in the build directory.
BUILD_TREE = {
    "src/lit.cfg.py": """
        import os, lit.formats
        config.name = "built"
        config.suffixes = [".test", ".py"]
        config.test_format = lit.formats.ShTest()
        config.test_source_root = os.path.dirname(__file__)
        config.substitutions.append(("%word", config.word))
        print("a configuration may print")
        """,
    "build/lit.site.cfg.py": """
        import os
        config.word = lit_config.params.get("word", "none")
        config.test_exec_root = os.path.dirname(__file__)
        lit_config.load_config(config, os.path.join(config.test_exec_root, "../src/lit.cfg.py"))
        config.excludes = ["lit.cfg.py"]
        """,
    "src/sub/word.test": "RUN: echo %word | FileCheck %s\nCHECK: hello\n",
    "src/other.test": "RUN: true\n",
}
MAKEFILE = "TESTNAME = built\nall:\n\t@true\nclean:\n\t@rm -f TEST_STATUS\ncheck:\n\t@echo 0 > TEST_STATUS\n"
