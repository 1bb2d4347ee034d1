"""Turns an exception in a suite's Python code into a `PylitError` that names the suite's own file and line.

The user sees no traceback and none of pylit's frames, but the line at fault and the lines that led to it:

    helper.py:2: KeyError: 'gpu'
      return options["gpu"]
      reached from lit.cfg:3
"""

import os
import sys
from types import FrameType

from pylit.compat.lit_modules import LitModule, is_lit_module, not_provided, suggest_name
from pylit.compat.replacements import ReplacementRefused
from pylit.model.errors import PylitError

_PYLIT_DIR = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD_LIBRARY_DIR = os.path.dirname(os.__file__) + os.sep
# These modules call the suite's code. The frames above theirs belong to the program that runs pylit, such as pytest.
_CALLERS_OF_SUITE_CODE = ("pylit.compat.loader", "pylit.compat.adapter")
_MAX_CALLERS_SHOWN = 3


class FatalSuiteError(SystemExit):
    """Carries an error out through the suite's code. As with lit's `fatal`, `except Exception` does not stop it."""

    def __init__(self, error: PylitError) -> None:
        super().__init__(2)
        self.error = error


def error_at_caller(cause: str) -> PylitError:
    """Returns an error that is placed at the line of the suite's code that is calling into pylit now, if any is."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") not in _CALLERS_OF_SUITE_CODE:
        if _is_suite_code(frame.f_code.co_filename):
            return PylitError(cause, frame.f_code.co_filename, frame.f_lineno)
        frame = frame.f_back
    return PylitError(cause)


def as_pylit_error(error: BaseException, default_file: str) -> PylitError:
    """Returns the error to show for an exception. It names `default_file` if no line of the suite is to blame."""
    if isinstance(error, FatalSuiteError):
        return error.error
    if isinstance(error, PylitError):
        return error if error.file else PylitError(error.cause, default_file, error.line, error.hint)
    from linecache import getline

    cause, advice = _cause_and_advice(error)
    places = _suite_lines(error)
    if not places:
        return PylitError(cause, default_file, hint=advice)
    (file, line), *callers = reversed(places)
    hints = [getline(file, line).strip()]
    hints += [f"reached from {caller}:{number}" for caller, number in callers[:_MAX_CALLERS_SHOWN]]
    hints.append(advice or "")
    hint = "\n  ".join(text for text in hints if text)
    return PylitError(cause, file, line, hint or None)


def _suite_lines(error: BaseException) -> list[tuple[str, int]]:
    """Returns the file and number of each of the suite's lines that led to the exception, outermost first."""
    places = []
    entry = error.__traceback__
    while entry:
        file = entry.tb_frame.f_code.co_filename
        if _is_suite_code(file):
            places.append((file, entry.tb_lineno))
        entry = entry.tb_next
    # A file with a syntax error never ran, so it has no frame.
    if isinstance(error, SyntaxError) and error.filename and _is_suite_code(error.filename):
        places.append((error.filename, error.lineno or 1))
    # A change to a class is found only after the file has run, so the new method stands for the assignment.
    code = getattr(error.replacement, "__code__", None) if isinstance(error, ReplacementRefused) else None
    if code and _is_suite_code(code.co_filename):
        places.append((code.co_filename, code.co_firstlineno))
    return places


def _cause_and_advice(error: BaseException) -> tuple[str, str | None]:
    if isinstance(error, ReplacementRefused):
        return str(error), error.advice
    if isinstance(error, SystemExit):
        return f"stopped by sys.exit({error.code!r})", "To leave tests out, set `config.unsupported = True`."
    if missing := _missing_lit_name(error):
        return not_provided(missing), suggest_name(missing) or "See docs/from-lit.md for what it does provide."
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    cause = f"{type(error).__name__}: {text}" if text else type(error).__name__
    # Without its site configuration, a suite lacks `config.llvm_tools_dir` and the like, and `llvm_config` is None.
    if isinstance(error, AttributeError) and ("'TestingConfig' object" in text or "'NoneType' object" in text):
        return cause, "If a site configuration sets this up, give pylit the build directory that holds it."
    return cause, None


def _missing_lit_name(error: BaseException) -> str | None:
    """Returns a name such as `lit.util.wich`, if the exception means that the suite asked for it in vain."""
    if isinstance(error, AttributeError) and isinstance(error.obj, LitModule):
        return f"{error.obj.__name__}.{error.name}"
    if not isinstance(error, ImportError) or not is_lit_module(error.name or ""):
        return None
    if isinstance(error, ModuleNotFoundError):
        return error.name
    # Python gives the name only in its message: cannot import name 'wich' from 'lit.util'
    message = str(error)
    if message.startswith("cannot import name '"):
        name = message.split("'")[1]
        return f"{error.name}.{name}"
    return None


def _is_suite_code(file: str) -> bool:
    """Whether a file is neither pylit's nor Python's. An installed package counts as the suite's."""
    if file.startswith((_PYLIT_DIR, "<")):  # as in `<frozen importlib._bootstrap>`
        return False
    if file.startswith(_STANDARD_LIBRARY_DIR):
        return "-packages" in file  # site-packages may lie inside that directory
    return True
