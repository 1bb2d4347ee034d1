"""`pylit compare` with `--functions`, `--ignore`, `--mask` and `--files`."""

import json
import random
import re
import textwrap

import pytest

from pylit.authoring.compare.functions import bodies_in, compare_functions
from pylit.authoring.compare.hunks import Diff, RepeatedHunks
from pylit.authoring.compare.noise import Noise
from pylit.system.capture import clip
from tests.support import pylit, run, tool, write

# In these listings, `«»` surrounds what does not count: each digit there may change. All other digits are code.
LISTINGS = {
    "amdgpu": """
        \t.text
        k:                 ; @k
        ; %bb.«0»:
        \t.loc «1 4 0»
        \ts_load_b32 s2, s[0:1], 0x8 ; «4»-byte Folded Reload
        .Ltmp«3»:
        \t.p2align 6
        .LBB§_1:           ; =>Depth=«1»
        \tv_dual_mov_b32 v4, v1 :: v_dual_mov_b32 v3, v0
        \ts_cbranch_scc1 .LBB§_1
        \ts_endpgm
        \t.long 0xbf9f0000
        \t.section .rodata
        \t.amdhsa_next_free_vgpr «5»
        .Lfunc_end§:
        ; NumVgprs: «2»
        \t.ident "clang «19»"
    """,
    "x86": """
        .LCPI§_0:
        \t.quad 0x3ff0 # double «1»
        \t.text
        f:                 # @f
        \t.cfi_def_cfa_offset «16»
        \taddsd .LCPI§_0(%rip), %xmm0 # xmm«0»
        \t.cfi_remember_state; addl $1, %eax
        \tmovb $'#', 4(%rdi)
        \tcallq g2@PLT
        \t.size f, .-f
        \tmovl $7, %eax
    """,
    "aarch64": """
        \t.text
        f:                 // @f
        \tadd x0, x1, #4 // «4»
        \tnop ; add x2, x2, # 8
        \tret
        \t.inst 0xd4200020
    """,
    "arm": "\t.text\nf:  @ @f\n\tldr r0, .LCPI§_0 @ «1»\n\tmov r1, #4\n\t.p2align 2\n.LCPI§_0:\n\t.long 77\n",
    "no comment of LLVM's": "\t.text\nf:\n# «1»\n\tadd x0, x0, #4 // «2»\n\tnop ; mov x3, 5\n",
    "cut out of a listing": "k:\n s_nop 1 ; «2»\n s_endpgm\n",
    "odd last lines": "\t.text\nf:\n\tnop\nadd x0, x1, # 2\n.Lx: ret 3\n\t.ident «4»\n",
    "jump table": """
        \t.text
        _f:                ## @f
        \tleaq LJTI§_0(%rip), %rcx
        LBB§_1:
        \tretq $4
        \t.section __TEXT,__const
        L§_0_set_1 = LBB§_1-LJTI§_0
        LJTI§_0:
        \t.long L§_0_set_1
    """,
    "no mnemonic": ".text\ng:\n ret\n.size g\n.type f,@function\nf:\n.long 1\n.size f\n.inst 2\nv:\n.long «3»\n",
    "encodings": "\t.text\nf:\n\ts_nop 0 ; encoding: [0x00,0x80]\n\ts_endpgm ; «1»\n",
    "llvm": """
        ; ModuleID = '«1»'
        define i32 @f(ptr %p1) #«0» !dbg !«4» {
        entry: ; «1»
            #dbg_value(ptr %p, !«5», !DIExpression(), !«6»)
          %a = load i32, ptr %p1, align 4, !range !§, !dbg !«7»
          call void asm "nop ; 2 !3 #4", ""() #§, !srcloc !«8»
          ret i32 %a
        }
        attributes #§ = { "size"="4" }
        !§ = !{i32 0, i32 10}
    """,
    "disassembly": """
        a.o:\tfile format elf«64»
        «0010» <g>:
              «16»: 7c 18      \tjl\t0x«30» <g+0x20>
          «18»:\t7f f0  \tjg     «20» <g+0x10>
        \t\t«0023»:  R_X86_64_PLT32\th-0x4

        «0020» <.LBB0_1>:
        ; return «3»;
              «22»: 83 ff 05   \tcmpl\t$0x5, %edi
        Disassembly of section .text.«2»:
    """,
    "AMDGPU disassembly": """
        «1900» <k>:
        \ts_nop 0     // «00001900»: BF800000
        \ts_endpgm    // «00001904»: BF810000
        \ts_code_end  // «00001908: BF9F0000»
    """,
    "MIR": """
        --- |
          ; ModuleID = '«1»'
          define void @f() #«0» {
            store i8 1, ptr @g, !dbg !«4»
          }
        ...
        ---
        name:            f
        alignment:       «16»
        constants:
          - value: 'double 2.0'
        body:             |
          bb.0:
            DBG_VALUE $edi, !«19»
            $eax = MOV32rm $rdi, 4, debug-instr-number «1», debug-location !«21» :: (load (s32), !tbaa !«5»)
            INLINEASM &"nop ; 7" ; «1»
        ...
    """,
    "printed MIR": "# Machine code for function f: «1»\nbb.0:\n16B\t  RET64 2\n# End machine code «1»\n",
    "PTX": """
        .extern .func h(
        \t.param .b«32» h_param
        );
        .visible .func  (.param .b32 out) f(
        \t.param .b32 f_param
        )
        {
        \t.loc «1 1 0»
        $L__tmp«0»:
        $L__BB§_1:
        {
        \tadd.s32 %r2, %r1, 1; // «1»
        }
        \t@%p1 bra $L__BB§_1;
        }
        .b«8»
    """,
    "mlir": """
        #map§ = affine_map<(d0) -> (d0 + 1)>
        module attributes {version = «1»} {
          func.func @f(%a1: index loc("a.mlir":«1»:«2»)) -> index { // «3»
            %0 = affine.apply #map§(%a1) {url = "a://4"} loc(#loc«5»)
            return %0 : index
          } loc(#loc«6»)
          %outside = arith.constant 3 : i8
        }
    """,
}


def listing(name, number=7):
    """`§` is a number that depends on the function's place in its module."""
    return textwrap.dedent(LISTINGS[name]).replace("§", str(number))


def plain(text):
    return re.sub("[«»]", "", text)


def agreements(old, new, ignore=(), mask=()):
    noise = Noise.of(ignore, mask)
    functions = compare_functions(bodies_in(plain(old), noise), bodies_in(plain(new), noise), noise)
    return {function.name: function.agreement for function in functions}


@pytest.mark.parametrize("name", LISTINGS)
def test_every_changed_digit_of_code_shows_and_no_other_does(name):
    template = textwrap.dedent(LISTINGS[name])
    assert set(agreements(listing(name), listing(name, number=12)).values()) == {"identical"}
    for digit in re.finditer(r"\d", template):
        before = template[: digit.start()]
        changed = f"{before}{(int(digit[0]) + 1) % 10}{template[digit.end() :]}".replace("§", "7")
        is_code = before.count("«") == before.count("»")
        assert ("different" in agreements(listing(name), changed).values()) == is_code, changed


def test_a_branch_to_another_label_is_a_change():
    code = "\t.text\nf:\n.LBB0_1:\n\tnop\n.LBB0_2:\n\tnop\n\tje .LBB0_{}\n\tjne .LBB0_{}\n"
    assert agreements(code.format(1, 2), code.format(2, 1)) == {"f": "different"}


@pytest.mark.parametrize(
    ("name", "opcodes"),
    [
        ("disassembly", ["jl", "jg", "cmpl"]),
        ("AMDGPU disassembly", ["s_nop", "s_endpgm"]),
        ("MIR", ["MOV32rm", "INLINEASM", "store"]),
        ("printed MIR", ["RET64"]),
        ("PTX", ["add.s32", "bra"]),
    ],
)
def test_the_instructions_of_a_dump_are_counted(name, opcodes):
    assert [opcode for body in bodies_in(plain(listing(name)), Noise()) for opcode in body.opcodes] == opcodes


@pytest.mark.parametrize(
    "line", ["  1b: 83 ff \tcmpl\t${}, %edi", "\ts_nop {} // 00001900: BF800000", "    renamable $eax = MOV32ri {}"]
)
def test_an_instruction_that_was_cut_out_of_a_dump_is_compared(line):
    assert agreements(line.format(1), line.format(2)) == {"(instructions in no function)": "different"}


def test_an_opcode_in_a_disassembly_is_not_taken_for_an_address():
    assert agreements("<f>:\n\tb <L0>\n", "<f>:\n\tba <L0>\n") == {"f": "different"}


LOOPS = """
    extern int table[], next(int);
    int sum(int n) { int s = 0; for (int i = 0; i < n; i++) s += table[i]; return s; }
    void spin(int n) { while (1) n = next(n); }
"""


@pytest.mark.parametrize("flags", ["-emit-llvm", "-target mips-linux-gnu", "-target nvptx64"])
def test_debug_information_on_one_side_is_no_change(tmp_path, flags):
    command = [tool("clang-22", "clang-22"), *flags.split(), "-O2", "-S", "-o", "-", "a.c"]
    write(tmp_path, {"a.c": LOOPS})
    listings = [run([*command, level], tmp_path, check=True).stdout for level in ("-g0", "-g")]
    assert agreements(*listings) == {"sum": "identical", "spin": "identical"}


POOL = ".text\n.LCPI0_0:\n .long {}\n{}:\n ldr .LCPI0_0\n.size x\n\n\n"
NODE = "define void @{1}() {{\n  load !range !0\n}}\n!0 = !{{i32 {0}}}\n"
ALIAS = "#map = {}\nfunc.func @{}() {{\n  a.b #map\n}}\n"
LOOP = "define void @f() {\n  br %a, !llvm.loop !0\n}\n!0 = distinct !{!0, !1, !2}\n!1 = !DILocation()\n!2 = !{i32 §}"
CHANGES = {
    "a pool of a second module": POOL.format(0, "g") + POOL.format("§", "f"),
    "a node of a second module": NODE.format(0, "g") + NODE.format("§", "f"),
    "an alias of a second module": ALIAS.format(0, "g") + ALIAS.format("§", "f"),
    "the end of a long definition": NODE.format("0, i32 " * 50 + "§", "f"),
    "a loop's hint beside its location": LOOP,
    "a jump table in MIR": "name: f\njumpTable:\n  blocks: [ '%bb.§' ]\nbody: |\n  RET\n...",
    "a last nop that is no filling": "<f>:\n\ts_mov_b32 s0, 0\n\ts_nop 0 // §",
}


@pytest.mark.parametrize("text", CHANGES.values(), ids=CHANGES)
def test_a_change_that_is_easy_to_miss(text):
    assert agreements(text.replace("§", "1"), text.replace("§", "2"))["f"] == "different"


def test_blanks_count_only_in_a_string():
    code = 'define void @f() {{\n  call{}asm "a{}b"\n}}'
    assert agreements(code.format(" ", " "), code.format("\t ", " ")) == {"f": "identical"}
    assert agreements(code.format(" ", " "), code.format(" ", "  ")) == {"f": "different"}


def test_two_labels_in_a_row_are_one_place():
    code = ".text\nf:\n.LBB0_1:\n.LBB0_2:\n je .LBB0_1\n jne .LBB0_{}\n"
    assert agreements(code.format(1), code.format(2)) == {"f": "identical"}


def test_distinct_metadata_keeps_its_identity():
    code = "define void @f() {{\n  store !s !1\n  load !s !2\n  load !s !{}\n}}\n"
    code += "!1 = distinct !{{!1}}\n!2 = distinct !{{!2}}"
    assert agreements(code.format(1), code.format(2)) == {"f": "different"}


def test_both_languages_of_one_text_are_compared():
    both = listing("llvm") + listing("amdgpu")
    assert agreements(both, both.replace("0x8", "0x9")) == {"f": "identical", "k": "different"}


def test_a_change_in_text_that_was_too_long_to_keep_is_not_hidden():
    code = "\t.text\nf:\n\tnop\n\t.size f\n" + "; filler\n" * 50 + "g:\n\tli {}\n" + "; filler\n" * 50
    old, new = (clip(code.format(value).encode(), 100).decode() for value in (1, 2))
    assert agreements(old, new, mask=[r"\w{8}"])["(text that was too long to keep)"] == "different"
    assert Noise.of(["left out"], []).removed_from(old) != Noise.of(["left out"], []).removed_from(new)


def test_each_copy_of_a_function_is_compared():
    def transcript(*values):
        return "".join(f"[step {step}, checked]\n\t.text\nf:\n\tli {value}\n" for step, value in enumerate(values, 1))

    assert agreements(transcript(1, 2), transcript(1, 3)) == {"f": "different"}
    assert agreements(transcript(1), transcript(1, 3)) == {"f": "identical", "f (step 2, checked)": "one_side"}
    assert agreements(transcript(1).replace("step 1", "step 3"), transcript(2, 2))["f"] == "different"


@pytest.mark.parametrize("rules", [{"ignore": [r"^\ts_nop\t"]}, {"ignore": ["^  s_nop "]}, {"mask": [r"nop\s+\d"]}])
def test_noise_in_a_function(rules):
    code = "\t.text\nf:\n\ts_nop\t{}\n\ts_mov s0, {}\n"
    assert agreements(code.format(1, 0), code.format(2, 0), **rules) == {"f": "identical"}
    assert agreements(code.format(1, 0), code.format(2, 1), **rules) == {"f": "different"}


def test_a_mask_pairs_names_that_differ():
    code = "\t.text\nk_1:\n\tnop\nk_2:\n\tnop\ngemm_{}:\n\tnop\n"
    found = agreements(code.format(123), code.format(456), mask=[r"\d+"])
    assert found == {"k_1": "identical", "k_2": "identical", "gemm_<masked>": "identical"}


def test_a_change_that_was_cut_off_is_shown_where_it_next_comes():
    shared = ["@@ @@\n", "-a\n", "+b\n"]
    first = Diff("first", ["---\n", "+++\n", "@@ @@\n", *["-long\n"] * 300, *shared])
    second, third = (Diff(name, ["---\n", "+++\n", *shared, f" {name}\n"]) for name in ("second", "third"))
    hunks = RepeatedHunks([first, second, third])
    assert list(hunks.shortened(first))[-1] == "[... 106 more lines of this diff; -v shows them ...]\n"
    assert list(hunks.shortened(second))[2:6] == ["[change 1, the same in 3 tests]\n", *shared]
    assert list(hunks.shortened(third)) == ["[change 1, as above]\n"]


LANES = '[lane.old]\nsubstitutions = { "%v" = "1" }\n[lane.new]\nsubstitutions = { "%v" = "2" }\n'
SUITE = {
    "pylit.toml": f"{LANES}[compare]\nignore = ['^date ']\n",
    "code.test": r"RUN: printf ' .text\nsame:\n nop\nk:\n li %v\n%if lane=new %{ nop\n%}only%v:\n nop\n'",
    "around.test": r"RUN: printf ' .text\nf:\n nop\n .ident %v\nonly%v:\n nop\n'",
    "dated.test": r"RUN: printf 'date %v\nat 0x%v\n'",
    "only_date.test": "RUN: echo date %v",
    "files.test": r"""
        RUN: printf ' .text\nf:\n li %v\n' > %t.s
        RUN: mkdir -p %t.dir && printf '\0 %v' > %t.dir/a.o
        RUN: echo %t > %t.same && echo %v > %t.log
    """,
}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("suite"), SUITE)
    pylit(root, ".", "--all-lanes", "-o", "text.json", "--keep-output")
    pylit(root, "code.test", "--all-lanes", "-o", "digests.json")
    return root


def compared(suite, *args):
    return pylit(suite, "compare", "--lane", "old", "--lane", "new", *args)


@pytest.mark.parametrize("source", [".", "text.json"])
def test_functions_as_json(suite, source):
    done = compared(suite, source, "--functions", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["identical"], found["different"]) == (1, ["around.test"], ["code.test"])
    assert found["functions"] == {
        "identical": ["around.test:f", "code.test:same"],
        "different": ["code.test:k"],
        "one_side": ["around.test:only1", "around.test:only2", "code.test:only1", "code.test:only2"],
    }
    assert {"name": "k", "outcome": "different", "instructions": [1, 2]} in found["tests"][1]["functions"]


def test_functions_as_text(suite):
    out = compared(suite, "text.json", "--functions").stdout
    assert "in 1 of 2 functions\nk: 1 instruction on old, 2 on new (+1 nop)\n--- code.test:k (old)\n" in out
    assert "NOT COMPARED: dated.test: no function was found in its text\n" in out
    assert "ONLY ON new: around.test: only2\n" in out
    assert "Functions: 2 identical, 1 different, 4 on one side only.\n" in out


def test_functions_with_all_their_code_ignored_are_not_identical(suite):
    out = compared(suite, "text.json", "--functions", "--ignore", "nop").stdout
    assert "NOT COMPARED: around.test: all of its code is ignored\n" in out


def test_flags_add_to_the_project_s_rules(suite):
    assert "\n-at 0x1\n+at 0x2\n" in compared(suite, "text.json").stdout
    out = compared(suite, ".", "--mask", r"0x\d", "--mask", r"only\d|y*", "--ignore", r"\.ident").stdout
    assert "IDENTICAL: around.test\nIDENTICAL: dated.test\n" in out
    assert "NOT COMPARED: only_date.test: all of its text is ignored\n" in out


def test_files_that_a_test_left(suite):
    out = compared(suite, "files.test", "--files", "*.s", "--files", "%t.dir/*").stdout
    assert re.search(r"\[file %t.dir/a.o\]\n-\[binary, 3 bytes, hash \w+\]\n\+\[binary", out)
    assert "\n- li 1\n+ li 2\n" in out
    assert "%t.log" not in out
    assert "f: 1 instruction on old" in compared(suite, "files.test", "--files", "*.s", "--functions").stdout


def test_a_file_from_an_earlier_run_is_not_compared(suite):
    stale = next(suite.glob(".pylit/**/old/files.test.tmp.same")).with_name("files.test.tmp.stale.same")
    stale.write_text("from an earlier run")
    assert "IDENTICAL: files.test" in compared(suite, "files.test", "--files", "*.same", "--repeat", "3").stdout
    assert "no test left a file" in compared(suite, "files.test", "--files", "*.stale.same").stderr
    assert stale.exists()


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ((".", "--ignore", "a("), "--ignore: 'a(' cannot be read: missing )"),
        ((".", "--mask", "v[[:digit:]]+"), "has the POSIX class [:digit:], where Python has \\d"),
        ((".", "--mask", ""), "--mask: the expression is empty. Write"),
        ((".", "--files", "*.[so"), "never closed. Write it in quotes, as in '*.s'"),
        (("text.json", "--files", "*.s"), "Compare two lanes"),
        (("digests.json", "--functions"), "digests.json: has only a digest"),
    ],
)
def test_bad_arguments(suite, args, said):
    done = compared(suite, *args)
    assert (done.returncode, done.stdout, said in done.stderr) == (2, "", True), done.stderr


STATEMENTS = ["d[i] = s[i] * {0};", "if (i < n) d[i] = s[i + {0}];", "for (int j = 0; j < n; j++) d[i] += s[j * {0}];"]
KERNELS = "".join(
    f"kernel void k{number}(global float *d, global float *s, int n) {{ int i = __builtin_amdgcn_workitem_id_x(); "
    f"{STATEMENTS[number % 3].format(number + 2)} }}\n"
    for number in range(21)
)


@pytest.fixture(scope="module")
def amdgpu(tmp_path_factory):
    """The folder, and the listing of each clang for the 21 kernels."""
    root = write(tmp_path_factory.mktemp("amdgpu"), {"k.cl": KERNELS})
    flags = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-O2", "k.cl"]
    listings = []
    for clang in ("clang-19", "clang-22"):
        run([tool(clang, clang), *flags, "-c", "-o", f"{clang}.o"], root, check=True)
        listings.append(run([clang, *flags, "-S", "-o", "-"], root, check=True).stdout)
    return root, listings


def machine_code(text):
    """The encoded instructions of each kernel, as far as its last `s_endpgm`. After that comes padding."""
    kernels = re.findall(r"<(k\d+)>:\n((?:.+\n)*.*s_endpgm.*)", text)
    return {name: re.findall(r"// \w+: ([0-9A-F ]+)", code) for name, code in kernels}


def test_real_kernels_compare_as_their_machine_code_does(amdgpu):
    root, listings = amdgpu
    objdump = tool("llvm-objdump-22", "llvm-22")
    disassemblies = [run([objdump, "-d", file], root).stdout for file in ("clang-19.o", "clang-22.o")]
    old, new = map(machine_code, disassemblies)
    expected = {name: "identical" if old[name] == new[name] else "different" for name in old}
    assert (len(expected), set(expected.values())) == (21, {"identical", "different"})
    for texts in (listings, disassemblies):
        assert {name: found for name, found in agreements(*texts).items() if found != "one_side"} == expected


def test_no_mutation_of_a_real_kernel_is_hidden(amdgpu):
    lines = amdgpu[1][0].partition(".Lfunc_end2:")[0].split("\n")
    original = "\n".join(lines)
    instructions = [index for index, line in enumerate(lines) if re.match(r"\t(s|v|global)_", line)]
    generator = random.Random(1)
    for _ in range(100):
        mutant = list(lines)
        first, second = generator.sample(instructions, 2)
        code = lines[first].partition(";")[0]
        letter = generator.choice(list(re.finditer(r"\w", code)))
        mutations = [
            ("", lines[second]),
            (f"{code}\n{code}", lines[second]),
            (lines[second], lines[first]),
            (f"{code[: letter.start()]}q{code[letter.end() :]}", lines[second]),
        ]
        mutant[first], mutant[second] = generator.choice(mutations)
        if mutant != lines:
            assert "different" in agreements(original, "\n".join(mutant)).values(), (lines[first], mutant[first])
