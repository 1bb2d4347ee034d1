"""The same configuration asks the same questions of lit 23 and of pylit, and must get the same answers."""

import json
import textwrap

import pytest

from tests.compat.support import SHTEST, find
from tests.support import BIN, run, write

PROBE = """
import copy, json, re
import lit.llvm, lit.util, lit.Test, lit.TestRunner
from lit.llvm.subst import FindTool, ToolSubst
root, answers = os.path.dirname(__file__), {}

def fresh(**attributes):
    own = copy.deepcopy(config)
    own.__dict__.update(llvm_tools_dir=root + "/bin", host_triple="x86_64-pc-linux", target_triple="x86_64-pc-linux")
    own.__dict__.update(attributes)
    lit.llvm.initialize(lit_config, own)
    return own, lit.llvm.llvm_config

def expand(own, *lines):
    return lit.TestRunner.applySubstitutions(lines, own.substitutions)

def ask(function):
    try:
        answers[function.__name__] = function()
    except ValueError:
        answers[function.__name__] = "ValueError"

@ask
def defaults():
    names = "name suffixes unsupported excludes pipefail parent limit_to_features parallelism_group standalone_tests"
    return [repr(getattr(config, name)) for name in names.split()], config.environment, config.root is config

@ask
def features():
    triples = "x86_64-apple-darwin i686-pc-linux arm64-apple-ios armv7-none-eabi aarch64-none-elf riscv64-none-elf"
    triples += " riscv32-none-elf ppc64le-ibm-linux loongarch64-pc-linux x86_64-pc-linux"
    cases = [{"target_triple": triple} for triple in [*triples.split(), "", None]]
    cases += [{"llvm_use_sanitizer": "Address;Undefined"}, {"llvm_use_sanitizer": "MemoryWithOrigins;Thread;HWAddress"}]
    cases += [{"have_zlib": 1, "have_zstd": "ON", "reverse_iteration": 0}]
    return [sorted(fresh(**case)[0].available_features - {"system-linker-mach-o"}) for case in cases]

@ask
def environment():
    own, llvm = fresh()
    llvm.with_environment("P", "/a/:/b", append_path=False)
    llvm.with_environment("P", ["/c", "/b", "/d/../e", "/c"], append_path=True)
    llvm.with_environment("Q", "/only", append_path=True)
    llvm.with_environment("R", [], append_path=True)
    llvm.with_system_environment(["CHOSEN", "EMPTY", "ABSENT"])
    llvm.with_system_environment("PATH", append_path=True)
    llvm.clear_environment(["HOME", "ABSENT"])
    return own.environment

@ask
def tools():
    own, llvm = fresh(errc_messages="a;b;c;d")
    llvm.use_default_substitutions()
    chosen = [
        "opt", "llc", "absent", "clang++", "ld.lld", "typed",
        ToolSubst("%run", FindTool("opt"), extra_args=["-a", "-b"], launcher="time"),
        ToolSubst("%lli", "/x/lli", post="."), ToolSubst("tight", "/x/tight", pre=None, post=None),
        ToolSubst("quiet", unresolved="ignore"), ToolSubst("%none", "", unresolved="ignore"),
        ToolSubst("shapeless", "/x/s", verbatim=True), ToolSubst("%{braced}", "/x/b"),
    ]
    added = llvm.add_tool_substitutions(chosen, root + "/bin")
    broke = llvm.add_tool_substitutions([ToolSubst("early", "/x/e"), ToolSubst("lost", unresolved="break")])
    lines = expand(
        own, "opt -opt a.opt opt.x opt-x a/opt <opt 'opt' x=opt opts", "not llc | not llc | count 1 |count | FileCheck",
        "absent clang++ clang ld.lld ldxlld typed", "%run %lli %lli-x %lli.x %running", "-tight. quiet %none",
        "shapeless %{braced} early", "%errc_ENOENT %errc_EISDIR %errc_EINVAL %errc_EACCES",
    )
    return added, broke, lines, [getattr(tool, "was_resolved", None) for tool in chosen]

@ask
def clang():
    own, llvm = fresh(llvm_shlib_dir="/shlib", llvm_libs_dir="/libs", llvm_plugin_ext=".so", suite_tools_dir="/mine")
    llvm.use_clang(["/first"], ["-flag"])
    ranges = "98-14 98- 11-14 11- 14- 17-20 17- 20- 23-".split()
    lines = expand(
        own, "%clang %clangxx %clang_cc1 %clang_analyze_cc1 %clang_cpp %clang_cl %clang_dxc %clang_x %clang-x",
        "%resource_dir %llvmshlibdir %pluginext %itanium_abi_triple %ms_abi_triple %target_itanium_abi_host_triple",
        " ".join("%std_cxx" + span for span in ranges),
    )
    barred = expand(own, *(f"x {word} y" for word in "clang clang++ clang-cl %clang-cc1 clang-tidy".split()))
    return lines, ["***" in line for line in barred], own.environment, own.clang, "clang" in own.available_features

@ask
def triples():
    llvm = fresh()[1]
    known = "x86_64-pc-windows-msvc x86_64-w64-windows-gnu i386-PC-linux amd64-x-freebsd arm-none-eabi".split()
    return [(llvm.make_itanium_abi_triple(t), llvm.make_msabi_triple(t), llvm.normalize_triple(t)) for t in known]

@ask
def lld():
    own, llvm = fresh(lld_libs_dir="/lld", llvm_libs_dir="/libs")
    found = llvm.use_lld(required=False)
    line = "ld.lld -flavor ld.lld --ld=ld.lld a/ld.lld ld.lld.exe lld-link not ld.lld wasm-ld"
    return found, expand(own, line), own.environment, sorted(own.available_features - {"system-linker-mach-o"})

@ask
def llvm_tools():
    own, llvm = fresh()
    own.available_features.clear()
    llvm.feature_config([("--one", {"on": "has-one", "^x": "no"}), ("--two", lambda line: [line.upper()])])
    own.environment["OVERRIDE"] = "/a/../b"
    found = [llvm.use_llvm_tool("opt"), llvm.use_llvm_tool("opt", "OVERRIDE"), llvm.use_llvm_tool("sh")]
    return sorted(own.available_features), found, llvm.use_llvm_tool("sh", use_installed=True)

@ask
def util():
    truths = [lit.util.pythonize_bool(x) for x in (None, True, 0, 2.5, "", "ON", "no", "Yes", "0")]
    found = [lit.util.which(*how) for how in (["opt", root + "/bin"], [root + "/bin/opt"], ["bin", root], ["sh", ""])]
    files = sorted(lit.util.listdir_files(root + "/bin", {"d", "t"}, {"not"}, {"l", "o", "n"}))
    ran = lit.util.executeCommand(["sh", "-c", "cat; echo e >&2; exit 3"], input="in")
    merged = lit.util.executeCommand(["sh", "-c", "pwd; echo $V >&2"], "/", {"V": "v"}, redirect_stderr=True)
    cached = [lit_config.run_command_cached(["sh", "-c", "echo $$"]) for _ in "12"]
    return truths, found, files, ran, merged, cached[0] == cached[1], lit_config.run_command_cached("false", True)

@ask
def not_a_truth():
    return lit.util.pythonize_bool("maybe")

@ask
def run_settings():
    names = "params path isWindows useValgrind noExecute config_names site_config_names local_config_names"
    return [getattr(lit_config, name) for name in names.split()], lit_config.substitute("%(typed)s!")

@ask
def default_substitutions():
    test = lit.Test.Test(lit.Test.TestSuite("x", root, root + "/out", config), ("dir", "a.b.c"), config)
    folder, base = lit.TestRunner.getTempPaths(test)
    ours = lit.TestRunner.getDefaultSubstitutions(test, folder, base)
    return folder, base, sorted(pair for pair in ours if not re.search("T|python|FileCheck", pair[0]))

@ask
def keywords():
    Parser, Kind = lit.TestRunner.IntegratedTestKeywordParser, lit.TestRunner.ParserKind
    kinds = {"TAG.": Kind.TAG, "UNSEEN.": Kind.TAG, "LIST:": Kind.LIST, "WORDS:": Kind.SPACE_LIST}
    kinds |= {"WHEN:": Kind.BOOLEAN_EXPR, "COUNT:": Kind.INTEGER}
    parsers = [Parser(keyword, kind) for keyword, kind in kinds.items()]
    parsers.append(Parser("OWN:", Kind.CUSTOM, lambda number, text, value: [*value, number, text], ["first"]))
    commands = Parser("MY-RUN:", Kind.COMMAND)
    test = lit.Test.Test(lit.Test.TestSuite("x", root, root, config), ("keywords.txt",), config)
    script = lit.TestRunner.parseIntegratedTestScript(test, [*parsers, commands])
    rules = [("%x", "y")]
    lines = lit.TestRunner.applySubstitutions(script + commands.getValue(), rules, {"a": True})
    values = [parser.getValue() for parser in parsers]
    return [line.split() for line in lines], rules, values, test.xfails, test.requires, test.allowed_retries

@ask
def bad_keyword():
    return lit.TestRunner.IntegratedTestKeywordParser("TAG:", lit.TestRunner.ParserKind.TAG)

with open(os.environ["ANSWERS"], "w") as stream:
    json.dump(answers, stream)
"""
KEYWORDS = """
    DEFINE: %{v} = one \\
    DEFINE: two
    RUN: echo %{v} %x %(line) \\
    RUN: %if a %{ yes %} %%x
    REDEFINE: %{v} = three
    RUN: echo %{v}
    MY-RUN: first \\
    MY-RUN: second
    TAG.
    LIST: a, b ,,c
    LIST: d
    WORDS: -a  -b
    WHEN: a &&\\
    WHEN: b, !c
    COUNT: 3
    OWN: text
    XFAIL: *, b
    REQUIRES: !c
    ALLOW_RETRIES: 2
    END.
    LIST: never
"""
QUESTIONS = [line[4:-3] for line in PROBE.splitlines() if line.startswith("def ") and line.endswith("():")]


@pytest.fixture(scope="module")
def answers(tmp_path_factory, lit):
    root = tmp_path_factory.mktemp("api")
    tools = ["FileCheck", "not", "count", "opt", "llc", "clang++", "ld.lld", "lld-link"]
    files = {f"bin/{name}": "#!/bin/sh\n" for name in tools}
    files |= {"bin/clang": "#!/bin/sh\necho /headers", "bin/llvm-config": '#!/bin/sh\nprintf "%s\\n" "$@"'}
    write(root, files | {"lit.cfg": SHTEST + PROBE, "keywords.txt": KEYWORDS, "a.test": ""})
    env = {"LIT_USE_INTERNAL_SHELL": "1", "LIT_CLANG_STD_GROUP": "4", "CHOSEN": "1", "EMPTY": "", "LD_PRELOAD": ""}
    env |= dict.fromkeys(["LIBRARY_PATH", "LSAN_OPTIONS", "SOURCE_DATE_EPOCH", "QEMU_CPU", "LC_ALL", "CPATH"], "C")
    given = []
    for tool in (lit, BIN / "pylit"):
        arguments = ["--show-tests", "--path", "/extra", "-Dtyped=/my/tool -v", "-Dflag", "."]
        done = run([tool, *arguments], root, env | {"ANSWERS": str(root / "answers.json")})
        assert done.returncode == 0, done.stderr
        given.append(json.loads((root / "answers.json").read_text()))
        (root / "answers.json").unlink()
    return given


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_answer_is_lits(answers, question):
    theirs, ours = answers
    assert ours[question] == theirs[question]


def probe(root, source):
    write(root, {"lit.cfg": SHTEST + textwrap.dedent(source), "a.test": ""})
    return find(root)["a.test"].settings


def test_without_llvms_filecheck_the_builtin_is_left_to_serve(tmp_path, monkeypatch):
    monkeypatch.delenv("LIT_USE_INTERNAL_SHELL", raising=False)
    source = """
        import lit.llvm
        config.llvm_tools_dir = os.path.dirname(__file__)
        lit.llvm.initialize(lit_config, config)
        lit.llvm.llvm_config.use_default_substitutions()
    """
    settings = probe(tmp_path, source)
    assert [rule.pattern for rule in settings.substitutions if not rule.pattern.startswith("%")] == []
    assert "shell" in settings.features


def test_a_command_that_overruns_is_ended_with_its_children(tmp_path):
    source = """
        import lit.util, select
        os.mkfifo(fifo := os.path.dirname(__file__) + "/fifo")
        reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
        try:
            lit.util.executeCommand(["sh", "-c", f"sleep 60 > {fifo} & echo begun; wait"], timeout=1)
        except lit.util.ExecuteCommandTimeoutException as late:
            config.environment["OUT"] = late.out
        assert select.select([reader], [], [], 20)[0] and os.read(reader, 1) == b""
        os.close(reader)
    """
    assert probe(tmp_path, source).env["OUT"] == "begun\n"
