"""This repository's own tiers, as a user copies and runs them."""

import shutil
import sys

import pytest

from tests.support import REPO, pylit, run, tool, verdicts, write


@pytest.fixture
def copy(tmp_path):
    root = tmp_path / "a checkout"
    for tier in ("smoke", "smoke-limbo", "smoke-dev"):
        shutil.copytree(REPO / tier, root / tier)
    shutil.copy(REPO / "pylit.toml", root)
    return root


def test_the_tiers_pass_with_no_llvm_on_path(copy, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("sh", "cat", "printf", "sed", "grep", "true", "false"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    done = run([sys.executable, "-m", "pylit", "smoke", "smoke-limbo", "smoke-dev"], copy, {"PATH": f"{tmp_path}/bin"})
    assert done.returncode == 0, done.stdout
    codes = verdicts(done.stdout)
    assert codes["smoke/amdgpu-kernel.s"] == "UNSUPPORTED"
    assert sum(code == "PASS" for name, code in codes.items() if name.startswith("smoke/")) >= 10


def test_an_instruction_added_to_the_kernel_is_shown(copy):
    tool("clang-22", "clang-22")
    tool("llvm-objdump-22", "llvm-22")
    kernel = copy / "smoke/amdgpu-kernel.s"
    assert verdicts(pylit(copy, kernel).stdout) == {"smoke/amdgpu-kernel.s": "PASS"}
    kernel.write_text(kernel.read_text().replace("\ts_or_b32", "\ts_nop 7\n\ts_or_b32"))
    done = pylit(copy, kernel)
    assert done.returncode == 1
    assert "amdgpu-kernel.s:12:17: error: DISASM-NEXT: is not on the line after the previous match" in done.stdout
    assert "s_nop 7" in done.stdout


SPILLING_CALLEE = """
__attribute__((noinline)) float callee(global float *data, int pick) {
  float table[1000];
  for (int i = 0; i < 1000; i++) table[i] = data[i] * i;
  return table[pick];
}
kernel void CALLER(global float *data, int pick) { data[0] = callee(data, pick); }
"""
UNKNOWN_CALLEE = "void elsewhere(void); kernel void caller(void) { elsewhere(); }"


@pytest.mark.parametrize("clang", ["clang-19", "clang-22"])
def test_the_scratch_budget_sees_every_kernel_and_its_callees(copy, clang):
    tool(clang, clang)
    tool("llvm-objdump-22", "llvm-22")
    settings = copy / "pylit.toml"
    settings.write_text(settings.read_text().replace("clang-22", clang))
    budget = (copy / "smoke/scratch-budget.cl").read_text()
    additions = {
        "plain.cl": "",
        "spills.cl": SPILLING_CALLEE,
        "dynamic.cl": UNKNOWN_CALLEE,
        "longer-name.cl": "TILE(big_nw1_wtk1_bpv1, 93)",
    }
    write(copy, {f"smoke/new/{name}": budget + more for name, more in additions.items()})
    done = pylit(copy, "smoke/new", "-v")
    expected = {f"smoke/new/{name}": "FAIL" if more else "PASS" for name, more in additions.items()}
    assert verdicts(done.stdout) == expected
    for words in (
        "kernel CALLER scratch=40",
        "kernel big_nw1_wtk1_bpv1 scratch=376",
        "STACK-NOT: excluded string found",
    ):
        assert words in done.stdout
