"""Writes the checks of a file from what its tools print, for `pylit update --generate` and `filecheck --generate`.

1. `styles` reads each output into units, such as functions, and finds the values in their lines.
2. `old_checks` reads the directives that the file has, and `pairing` lines them up with the output.
3. `blocks` chooses a prefix for each unit. Where several outputs share one, `merging` makes one pattern of their lines.
4. `directives` writes the patterns, with the names from `variables`.
5. `placement` finds a place for each block, near the source that `definitions` has found, and `editing` puts it there.

`generator` takes those steps. `refusals` has the reasons to write nothing, and `note` the first line that
marks a generated file. `check_file` holds the text and its edits, and asks `languages` where a comment is safe.
"""

from collections.abc import Sequence

from filecheck.generate.blocks import ShapesDiffer
from filecheck.generate.generator import Checkout, Generator
from filecheck.generate.note import Request, find_note
from filecheck.generate.refusals import first_failure
from filecheck.update import NoEdit, Sample, Update

__all__ = ["Checkout", "Request", "ShapesDiffer", "generate", "is_generated", "regenerate"]


def generate(text: bytes, samples: Sequence[Sample], request: Request, checkout: Checkout) -> Update:
    """Returns the file's text with new checks that accept every sample. Raises `NoEdit`."""
    result = Generator(text, samples, request, checkout, is_explicit=True).run()
    if failure := first_failure(result.text, samples):
        raise NoEdit(f"with the generated checks, {failure}")
    return result


def is_generated(text: bytes, by_llvm_too: bool = True) -> bool:
    """Whether the file's first line says that it was generated, in a way that `regenerate` can repeat."""
    note = find_note(text)
    return note is not None and note.can_follow and (by_llvm_too or not note.layout.by_llvm)


def regenerate(text: bytes, samples: Sequence[Sample], checkout: Checkout) -> Update:
    """Brings a generated file up to date if it fails, or if a function has no checks. Raises `NoEdit`.

    A directive that still holds stays as it is, since it may also hold on a lane that is not among the samples. If the
    file has hand-written checks too, the result may fail on those.
    """
    note = find_note(text)
    assert note
    generator = Generator(text, samples, note.request, checkout, is_explicit=False)
    is_up_to_date = not generator.has_new_function() and not first_failure(text, samples)
    return Update(text, ()) if is_up_to_date or not generator.can_keep_layout() else generator.run()
