"""Turns what goes wrong in a suite's Python code into an error that names the suite's own file and line."""

import os
import sys
from types import FrameType

from pylit.compat.served import similar_name
from pylit.model.errors import PylitError

_NOT_THE_SUITES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, "<")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_WAYS_IN = ("pylit.compat.loader", "pylit.compat.adapter")  # whatever called these is not the suite
_MISSING = "pylit does not provide '"


class Fatal(SystemExit):
    """Carries an error out through a configuration. As with lit's `fatal`, `except Exception` does not stop it."""

    def __init__(self, error: PylitError) -> None:
        super().__init__(2)
        self.error = error


def caller() -> tuple[str | None, int | None]:
    """The file and line of the suite's code that is calling into pylit now, if any is."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") not in _WAYS_IN:
        if _in_suite(frame.f_code.co_filename):
            return frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back
    return None, None


def locate(error: BaseException, fallback: str | None = None) -> PylitError:
    """The error to show for an exception that came out of a suite's code."""
    if isinstance(error, Fatal):
        return error.error
    if isinstance(error, PylitError):
        return error if error.file else PylitError(error.cause, fallback, error.line, error.hint)
    from linecache import getline

    places = _places(error)
    file, line = places[-1] if places else (fallback, None)
    cause, advice = _describe(error)
    source = getline(file, line).strip() if file and line else ""
    callers = [f"reached from {outer}:{number}" for outer, number in reversed(places[-4:-1])]
    return PylitError(cause, file, line, "\n  ".join(filter(None, [source, *callers, advice])) or None)


def _places(error: BaseException) -> list[tuple[str, int]]:
    """The suite's lines that led to the exception, outermost first."""
    places = []
    entry = error.__traceback__
    while entry:
        if _in_suite(entry.tb_frame.f_code.co_filename):
            places.append((entry.tb_frame.f_code.co_filename, entry.tb_lineno))
        entry = entry.tb_next
    if isinstance(error, SyntaxError) and error.filename and _in_suite(error.filename):
        places.append((error.filename, error.lineno or 1))
    return places


def _describe(error: BaseException) -> tuple[str, str | None]:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    if isinstance(error, SystemExit):
        return f"stopped by sys.exit({error.code!r})", "To leave tests out, set `config.unsupported = True`."
    if (
        isinstance(error, ImportError)
        and text.startswith("cannot import name")
        and (error.name or "").startswith("lit")
    ):
        text = f"{_MISSING}{error.name}.{text.split()[3][1:]}"
    if text.startswith(_MISSING):
        return text, similar_name(text[len(_MISSING) : -1]) or "See docs/from-lit.md for what it does provide."
    cause = f"{type(error).__name__}: {text}" if text else type(error).__name__
    if isinstance(error, AttributeError) and ("'TestingConfig' object" in text or "'NoneType' object" in text):
        return cause, "If a site configuration sets this up, give pylit the build directory that holds it."
    return cause, None


def _in_suite(file: str) -> bool:
    return not file.startswith(_NOT_THE_SUITES) and (not file.startswith(_STANDARD_LIBRARY) or "-packages" in file)
