"""Names the variables, and tracks which of them FileCheck will have defined at each place in the file.

A variable is defined where its value is first mentioned, so blocks must come here in the order of the output. A block
that several outputs share may use a variable only if each of them has defined it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence

from filecheck.generate.blocks import Block
from filecheck.generate.old_checks import OldChecks, OldLine
from filecheck.generate.output import Layout, Line, Output, Variable
from filecheck.generate.styles.volatile import directive_regex

_NUMBERED = re.compile(r"(.*(?=#)|TMP|BB)(?:#|[0-9]+)")
_LIT_KEYWORD = "RUN|XFAIL|REQUIRES|UNSUPPORTED|DEFINE|ALLOW_RETRIES|TIMEBOX"


class _Defined:
    """The variables of one output."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}  # by name
        self.owners: dict[str, Hashable] = {}  # the key of the value that each name stands for
        self.names: dict[Hashable, list[str]] = {}  # by a value's key
        self.old_names: dict[Variable, str] = {}  # what the old checks call the values that outlive a function
        self.counts: Counter[str] = Counter()  # to number the names of those values
        self._locals: list[str] = []

    def define(self, name: str, text: str, variable: Variable | None) -> None:
        self.texts[name] = text
        if variable and name not in self.owners:
            self.owners[name] = variable.key
            self.names.setdefault(variable.key, []).append(name)
            if variable.scope == "function":
                self._locals.append(name)

    def forget_locals(self) -> None:
        for name in self._locals:
            self.names.pop(self.owners.pop(name), None)
            del self.texts[name]
        self._locals.clear()


class Variables:
    """Where a method takes `values`, they are the same value in each output of the block that is being written."""

    def __init__(
        self, blocks: Iterable[Block], old: OldChecks, prefixes: Collection[str], given: Collection[str], layout: Layout
    ) -> None:
        """`given` are the names that `-D` defines."""
        self._layout = layout
        # `[[RUN:%.*]]` would be a RUN line to lit, and `[[CHECK:%.*]]` a directive to FileCheck.
        self._is_keyword = re.compile(rf".*(?:{_LIT_KEYWORD})|{directive_regex(prefixes)}").fullmatch
        self._by_output: dict[Output, _Defined] = defaultdict(_Defined)
        self._in_old_checks = old.names
        self._lasting = set(given)  # the names that a function must leave alone
        for block in {id(block.names): block for block in blocks}.values():  # blocks of data share their `names`
            lasting = {value: name for value, name in block.names.items() if value.scope != "function"}
            self._by_output[block.outputs[0]].old_names |= lasting
            self._lasting.update(lasting.values())
        # Of the block that is being written:
        self._defined: list[_Defined] = []
        self._old_names: dict[Variable, str] = {}
        self._old_owners: dict[str, Variable] = {}
        self._counts: Counter[str] = Counter()

    def start(self, block: Block) -> None:
        self._defined = [self._by_output[output] for output in block.outputs]
        if block.key.kind == "function":
            self._counts.clear()
            for defined in self._defined:
                defined.forget_locals()
        if block.names is not self._old_names:
            self._old_names = block.names
            self._old_owners = {name: value for value, name in block.names.items()}
        if not block.rows:  # its old checks stay, and define these
            for value, name in block.names.items():
                self._defined[0].define(name, value.text, value)

    def defined_name(self, values: Sequence[Variable]) -> str | None:
        for name in self._defined[0].names.get(values[0].key, ()):
            if len(values) == 1 or all(map(_owns, self._defined, values, [name] * len(values))):
                return name
        return None

    def new_name(self, values: Sequence[Variable], taken: Collection[str], hint: str | None) -> str:
        """Returns the name that the old checks had for the value if that is free, or else one like the value's own.

        `hint` is what the old directive called it. One annotation may need two names, if another output has two there.
        """
        value = values[0]
        is_local = value.scope == "function"
        dollar = "$" if self._layout.scoped_variables and not is_local else ""  # such a name survives a -LABEL
        old_name = self._old_names.get(value) or self._defined[0].old_names.get(value)
        if hint and len(values) > 1 and value.scope == "annotation":
            old_name = hint
        if old_name and old_name.startswith(dollar) and old_name not in taken and not self._is_defined(old_name):
            return old_name

        reserved = self._old_owners if is_local else self._in_old_checks
        counts = self._counts if is_local else self._defined[0].counts
        name = dollar + value.name
        numbered = _NUMBERED.fullmatch(name)
        stem = numbered[1] if numbered else name + "_"
        is_unusable = name.endswith("#") or self._is_keyword(name) is not None
        while is_unusable or name in reserved or name in self._lasting or name in taken or self._is_defined(name):
            name = f"{stem}{counts[stem]}"
            counts[stem] += 1
            is_unusable = False
        return name

    def _is_defined(self, name: str) -> bool:
        return any(name in defined.owners for defined in self._defined)

    def define(self, name: str, values: Sequence[Variable]) -> None:
        for defined, value in zip(self._defined, values, strict=True):
            defined.define(name, value.text, value)

    def adopt(self, old: OldLine, lines: Sequence[Line]) -> bool:
        """If an old directive holds for the lines, takes on the variables that it defines and returns True."""
        found = [self._definitions(old, line, defined) for line, defined in zip(lines, self._defined, strict=True)]
        if None in found:
            return False
        for definitions, defined in zip(found, self._defined, strict=True):
            for name, (text, value) in (definitions or {}).items():
                defined.define(name, text, value)
        return True

    def _definitions(
        self, old: OldLine, line: Line, defined: _Defined
    ) -> dict[str, tuple[str, Variable | None]] | None:
        captures = old.captures(line)
        if captures is None:
            return None
        by_text = {value.text: value for value in line.variables}
        definitions: dict[str, tuple[str, Variable | None]] = {}
        for (name, defines), text in zip(old.slots, captures, strict=True):
            value = by_text.get(text)  # None for what LLVM's scripts capture and we do not, such as a type
            if not defines:
                if text != (definitions[name][0] if name in definitions else defined.texts.get(name)):
                    return None
            elif value and not self._may_define(name, value, defined):
                return None
            else:
                definitions[name] = text, value
        return definitions

    def _may_define(self, name: str, value: Variable, defined: _Defined) -> bool:
        is_defined_above = value.key in defined.names and (value.scope == "function" or not self._layout.by_llvm)
        is_needed_below = defined is self._defined[0] and self._old_owners.get(name, value) != value
        return defined.owners.get(name, value.key) == value.key and not is_defined_above and not is_needed_below


def _owns(defined: _Defined, value: Variable, name: str) -> bool:
    return defined.owners.get(name) == value.key
