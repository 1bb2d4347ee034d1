"""A plain run pays for no integration."""

import re
import sys

from tests.support import run
from tests.tiered_suite import tiered_suite


def test_it_imports_none_of_them(tmp_path):
    script = "import sys; from pylit.cli import main; main(['smoke', '--lane=next']); print(*sys.modules)"
    modules = run([sys.executable, "-c", script], tiered_suite(tmp_path)).stdout.splitlines()[-1].split()
    assert "pylit.report.console" in modules
    integrations = r"html|github|tier_summary|excerpts|kinds|watch|changes|ctest|pytest|shtab|survey"
    assert [name for name in modules if re.search(integrations, name)] == []
