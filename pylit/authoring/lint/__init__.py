"""Finds checks and directives that can never fire, without running any test.

`cli/lint.py` calls `linter.lint`, which finds the tests and applies the rules in these modules:

- `keywords`: a line that was meant as `RUN:` or `XFAIL:` and is not read, or one that is read by accident.
- `features`: a feature in a condition that is mistyped, or that nothing defines.
- `commands`: a line that the shell would refuse, or an undefined substitution.
- `calls`: finds each call of FileCheck in a test's plans, and reports one that cannot work.
- `check_files`: the check lines of each file that those calls read. The rules for them are in `filecheck.lint`.
- `portable`: what only pylit accepts, under --portable.

`spellings` tells the rules whether anything could define a name.
`findings` then drops the findings that are silenced or repeated. docs/lint.md lists the rules by name.
"""

from pylit.authoring.lint.findings import FileFinding
from pylit.authoring.lint.linter import lint

__all__ = ["FileFinding", "lint"]
