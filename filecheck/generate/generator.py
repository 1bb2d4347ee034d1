"""Takes one file through the steps of generating, and decides which of its checks are replaced."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from filecheck.functions import detect_style
from filecheck.generate.blocks import BlockChooser
from filecheck.generate.check_file import CheckFile
from filecheck.generate.definitions import Definitions, Place
from filecheck.generate.directives import Directive, DirectiveWriter
from filecheck.generate.editing import Editor
from filecheck.generate.mangling import source_name
from filecheck.generate.note import Note, Request, find_note
from filecheck.generate.old_checks import OldChecks, OldLine
from filecheck.generate.output import Layout, Line, Output, UnitKey
from filecheck.generate.placement import in_output_order
from filecheck.generate.refusals import check_old_checks, check_output
from filecheck.generate.styles import read_units
from filecheck.generate.styles.lines import OutputText
from filecheck.generate.styles.volatile import Volatile
from filecheck.generate.variables import Variables
from filecheck.syntax.checkfile import DEFAULT_PREFIXES
from filecheck.syntax.directives import DAG, LABEL, SAME
from filecheck.syntax.source import decode
from filecheck.update import Caution, NoEdit, Sample, Update

_ANY_PREFIX = re.compile(r"^[^\w\n]*([A-Z][-\w]*?)(?:-(?:NEXT|SAME|EMPTY|LABEL|NOT|DAG))?:", re.MULTILINE)


class Checkout(NamedTuple):
    """Where the check file is."""

    file_name: str = ""  # its suffix tells the comment mark, if the file has no directive to tell it
    directories: Sequence[str] = ()  # these differ from one machine to the next, so no check may name them


class Generator:
    def __init__(
        self, text: bytes, samples: Sequence[Sample], request: Request, checkout: Checkout, is_explicit: bool
    ) -> None:
        self._found_note = find_note(text)
        note = self._found_note if self._found_note and self._found_note.can_follow else None
        self._file = CheckFile(text, checkout.file_name, note)
        self._request = request
        self._is_explicit = is_explicit
        self._noted = request.added_to(note.request) if note else request  # what the file will hold

        self._all_prefixes = list(dict.fromkeys(prefix for sample in samples for prefix in _prefixes(sample)))
        self._prefixes = [each for each in self._all_prefixes if each in (request.prefixes or self._all_prefixes)]
        if is_explicit and (unknown := [each for each in request.prefixes if each not in self._prefixes]):
            raise NoEdit(f"no RUN line that ran has the prefix {unknown[0]}: they have {', '.join(self._all_prefixes)}")
        self._samples = [sample for sample in samples if set(_prefixes(sample)) & set(self._prefixes)]
        self._layout = self._choose_layout(note)
        self._styles = [self._noted.style or detect_style(decode(sample.input)) for sample in self._samples]
        self._outputs = self._read_outputs(checkout)

        self._functions = [key for output in self._outputs for key in output.units if key.kind == "function"]
        comment_prefixes = {each for sample in samples for each in sample.options.comment_prefixes}
        self._old = OldChecks(self._file, self._all_prefixes, comment_prefixes, {key.name for key in self._functions})
        self._places: dict[UnitKey, Place] = {}
        definitions = Definitions(self._file)
        for output in self._outputs:
            self._places = definitions.places(key for key in output.units if key.kind == "function") | self._places

    def _choose_layout(self, note: Note | None) -> Layout:
        options = [sample.options for sample in self._samples]
        in_use = {prefix for sample in self._samples for prefix in _prefixes(sample)}
        return (note.layout if note else Layout())._replace(
            strict_whitespace=any(each.strict_whitespace or each.python_dialect for each in options),
            match_full_lines=any(each.match_full_lines for each in options),
            scoped_variables=any(each.enable_var_scope for each in options),
            allows_same=not any(each.match_full_lines or each.python_dialect for each in options),
            is_complete=not self._noted.functions and in_use <= set(self._noted.prefixes or in_use),
        )

    def _read_outputs(self, checkout: Checkout) -> list[Output]:
        # A RUN line that did not run here may have a prefix of its own, and would read `PREFIX:` in our checks.
        in_file = _ANY_PREFIX.findall(decode(self._file.original))
        prefixes = {*self._all_prefixes, *set(in_file) - {"RUN", "NOTE"}}
        outputs = []
        for sample, style in zip(self._samples, self._styles, strict=True):
            check_output(self._file.original, sample, style, is_style_given=bool(self._noted.style))
            text = decode(sample.input)
            volatile = Volatile(text, style, checkout.directories, sorted(prefixes), self._file.is_source)
            units = read_units(OutputText(text, self._layout, volatile), style)
            if not units:
                raise NoEdit(f"the output has nothing to check in the style '{style}': try --style text")
            outputs.append(Output(sample.label, _prefixes(sample), units))
        return outputs

    def can_keep_layout(self) -> bool:
        """False for a file of LLVM's that is about some other output, or whose checks someone has since reshaped."""
        if not self._layout.by_llvm:
            return True
        kinds = [line.kind for line in self._old.lines]
        is_reshaped = DAG in kinds or any(kind == SAME and above != LABEL for above, kind in pairwise(kinds))
        return set(self._styles) <= {"llvm", "asm"} and not is_reshaped

    def has_new_function(self) -> bool:
        """A file of LLVM's may leave a function unchecked on purpose, so it is touched only when it fails."""
        return not self._layout.by_llvm and any(self._is_asked_for(key) for key in self._unchecked_functions())

    def _unchecked_functions(self) -> list[UnitKey]:
        return [
            key
            for output in self._outputs
            for key in output.units
            if key.kind == "function" and not any((prefix, key) in self._old.functions for prefix in output.prefixes)
        ]

    def run(self) -> Update:
        self._check_function_names()
        file, layout = self._file, self._layout
        replaced = self._replaced_lines()
        check_old_checks(file.original, self._samples, self._old, replaced)
        keep_lines = layout.by_llvm or not self._is_explicit
        chooser = BlockChooser(self._outputs, self._prefixes, self._old, layout, keep_lines)
        blocks = in_output_order(list(chooser.blocks(self._is_wanted)), self._all_prefixes)

        defines = [decode(each) for sample in self._samples for each in sample.options.defines]
        given = [define.lstrip("#").partition("=")[0] for define in defines]
        variables = Variables(blocks, self._old, self._all_prefixes, given, layout)
        writer = DirectiveWriter(variables, self._old, layout, keep_lines)
        written = {block: directives for block in blocks if (directives := writer.write(block)) or not block.rows}

        self._write_note()
        editor = Editor(file, self._old, layout, self._places)
        if keep_lines:  # a check that someone has added beside the generated ones stays
            paired = {row.old for block in written for row in block.rows}
            outside = (line for lines in self._old.others.values() for line in lines)
            added = {line for line in outside if not line.looks_generated(layout.by_llvm)} - paired
            replaced = [line for line in replaced if line not in added]
        editor.replace(replaced, written)
        gone = {*replaced, *self._old.placeholders.values()}
        in_use = {block.prefix for block in written} | {line.prefix for line in self._old.lines if line not in gone}
        editor.list_unused(self._needing_a_check(in_use), in_use)
        cautions = self._cautions(chooser.unchecked, gone) + self._lost_edits(replaced, written.values())
        return Update(file.edited(), editor.choices(), cautions)

    def _check_function_names(self) -> None:
        for name in self._request.functions if self._is_explicit else ():
            if not any(name in _names(key) for key in self._functions):
                known = list(dict.fromkeys(key.name for key in self._functions))
                listed = ", ".join(known[:8]) + (", ..." if known[8:] else "")
                raise NoEdit(f"the output has no function '{name}': it has {listed or 'none'}")

    def _is_asked_for(self, key: UnitKey) -> bool:
        if key.kind != "function":
            return self._layout.is_complete and not self._request.functions
        return not self._request.functions or not _names(key).isdisjoint(self._request.functions)

    def _is_wanted(self, key: UnitKey) -> bool:
        """A file of LLVM's gains checks only for a function that its script would have found in the source."""
        note = self._file.note
        if not self._is_asked_for(key):
            return False
        if key.kind != "function" or not note or any((each, key) in self._old.functions for each in self._prefixes):
            return True
        place = self._places.get(key)
        return not self._file.is_protected(place.top) if place else note.all_functions

    def _replaced_lines(self) -> list[OldLine]:
        replaced = []
        for (prefix, key), lines in self._old.functions.items():
            if prefix in self._prefixes and self._is_asked_for(key):
                replaced += lines
        if self._layout.is_complete and not self._request.functions:
            replaced += [line for prefix in self._prefixes for line in self._old.others[prefix]]
        return sorted(replaced, key=lambda line: line.number)

    def _needing_a_check(self, in_use: set[str]) -> list[str]:
        """FileCheck refuses a prefix that has no directive, unless it is told to allow that."""
        strict = [sample for sample in self._samples if not sample.options.allow_unused_prefixes]
        needed = {prefix for sample in strict for prefix in _prefixes(sample)}
        needed.update(_prefixes(sample)[0] for sample in self._samples if in_use.isdisjoint(_prefixes(sample)))
        return [prefix for prefix in self._all_prefixes if prefix in needed and prefix not in in_use]

    def _cautions(self, unchecked: Sequence[Line], gone: set[OldLine]) -> list[Caution]:
        lost = [lines[0] for (_, key), lines in self._old.functions.items() if not key.name and lines[0] in gone]
        message = "the output no longer has this function, so its checks were removed"
        cautions = [Caution(line.number + 1, message) for line in lost if self._file.note]
        placeholders = self._old.placeholders.values()
        nots = [
            line for line in self._old.lines if line in gone and line.is_hand_written_not and line not in placeholders
        ]
        message = "this -NOT was replaced by checks of every line, so a later update will not obey it"
        cautions += [Caution(line.number + 1, message) for line in nots]
        if unchecked and not self._layout.by_llvm:
            more = f" and {len(unchecked) - 1} more" if unchecked[1:] else ""
            cautions.append(
                Caution(0, f"`{unchecked[0].text[:60]}`{more} got no check: the outputs differ in shape or order")
            )
        return cautions

    def _lost_edits(self, replaced: Sequence[OldLine], written: Iterable[Sequence[Directive]]) -> list[Caution]:
        """Warns of each check that someone added to a generated file, and that a plain update has not kept."""
        if self._is_explicit or self._layout.by_llvm:
            return []
        kept = {directive.pattern.strip() for directives in written for directive in directives}
        lost = [line for line in replaced if not line.looks_generated(by_llvm=False) and line.pattern not in kept]
        message = "this hand-written check was replaced: to keep it, give it a prefix that is not generated"
        return [Caution(line.number + 1, message) for line in lost]

    def _write_note(self) -> None:
        file, found = self._file, self._found_note
        if self._layout.by_llvm or (file.note and file.note.request == self._noted):
            return
        if found:
            file.remove(found.line)
        heading = "" if "NOTE" in self._all_prefixes else "NOTE: "
        file.add(file.position_for_note(), file.comment(heading + self._noted.note()))


def _prefixes(sample: Sample) -> list[str]:
    return [decode(prefix) for prefix in sample.options.prefixes or DEFAULT_PREFIXES]


def _names(function: UnitKey) -> set[str]:
    """Returns the names by which `--function` may ask for it, such as `_ZN1a1fEv`, `a::f` and `f`."""
    path = source_name(function.name).path
    return {function.name, function.name.removeprefix("_"), *("::".join(path[start:]) for start in range(len(path)))}
