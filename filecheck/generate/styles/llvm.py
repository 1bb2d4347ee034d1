"""Reads LLVM IR. A function is a unit, and so is each line outside the functions.

These lines are left out, since they describe the machine or the compiler's build and not the program: the module's
name, its target, its flags and its `!llvm.ident`. So are comments, and the declarations of intrinsics.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from filecheck.functions import Function, find_functions
from filecheck.generate.output import Expression, Line, Scope, Unit, Variable
from filecheck.generate.styles.lines import OutputText, variable_name
from filecheck.syntax.directives import LABEL, PLAIN, SAME
from filecheck.update import NoEdit

_NAME = r'(?:[-\w$.]+|"[^"]*")'
# A string is a token too, so that nothing inside it is taken for a value.
_TOKEN = re.compile(rf'%{_NAME}|[!#@][0-9]+(?![\w$.-])|^{_NAME}(?=:$)|"[^"]*"')
_BLOCK = re.compile(rf"({_NAME}):(\s*;.*)?$")
_TYPE = re.compile(rf"(%{_NAME}) = type ")
_VALUE = re.compile(rf"\s+(%{_NAME}) = ")
_BLOCK_ADDRESS = re.compile(rf"blockaddress\(@({_NAME}), (%{_NAME})")
_UP_TO_NAME = re.compile(rf"define [^@]*(?P<name>@{_NAME})")
_ATTACHMENT = re.compile(r"!(?:llvm\.)?(\w+) $")
_TAKES_NO_PREFIX = re.compile(r"%|(?:store|br|ret|switch|unreachable|resume|define|declare|attributes)\b|[!@]")
_LEFT_OUT = re.compile(
    r"\s*(?:;|$)|source_filename |target (?:triple|datalayout) |declare [^@]*@llvm\."
    r"|!llvm\.(?:module\.flags|ident|errno\.tbaa) "
)
_TARGET = re.compile(r"target triple |source_filename ")
_SUBJECT = re.compile(rf"[%@$!]{_NAME}|declare [^@]*@{_NAME}|\S+")
# `%0` can be both a type and a value. It is the type if an operand follows it, or if an instruction needs a type there.
_BEFORE_TYPE = re.compile(r"(?:\b(?:alloca|load|volatile|getelementptr|inbounds|nuw|to|x) |\b(?:sret|byval)\()$")
_AFTER_TYPE = re.compile(r"\*| (?!to |unwind |[=\]\[])")


def read(output: OutputText) -> list[Unit]:
    return list(_Reader(output).units())


class _Reader:
    def __init__(self, output: OutputText) -> None:
        self._output = output
        self._layout = output.layout
        self._types = {found[1] for text in output.lines if (found := _TYPE.match(text))}
        self._globals: dict[str, Variable] = {}
        self._last_header = 0
        # A block whose address is taken may be named outside its function. These are by function and block.
        self._addressed: dict[str, dict[str, Variable]] = defaultdict(dict)
        for function, block in [] if self._layout.by_llvm else _BLOCK_ADDRESS.findall("\n".join(output.lines)):
            variable = Variable((function, block), block[1:], "[^ ,]+", variable_name(block, "BB#"), "module")
            self._addressed[function.strip('"')][block] = variable
        self._module = 0  # an output may have several
        # An annotation's number differs between two outputs. So its unit is named after the place of its first use.
        self._unit_names: dict[str, str] = {}
        self._place = ""
        self._first_uses: Counter[str] = Counter()
        # Of the function that is being read:
        self._function = -1
        self._locals: dict[str, Variable] = {}
        self._blocks: set[str] = set()
        self._values: set[str] = set()

    def units(self) -> Iterator[Unit]:
        lines = self._output.lines
        functions = {function.start: function for function in find_functions(lines, "llvm")}
        is_empty = True
        number = 0
        while number < len(lines):
            if function := functions.get(number):
                yield self._function_unit(function)
                is_empty = False
                number = function.end
                continue
            if lines[number].startswith("; ModuleID"):
                self._module += 1
                self._globals.clear()
            elif _UP_TO_NAME.match(lines[number]) and lines[number].endswith("{"):
                raise NoEdit(f"the output stops in the middle of a function, which starts on its line {number + 1}")
            if not _LEFT_OUT.match(lines[number]) and (unit := self._line_unit(number)):
                yield unit
                is_empty = is_empty and unit.kind != "data"
            number += 1
        if is_empty:  # a check file needs at least one directive
            targets = [number for number, text in enumerate(lines) if _TARGET.match(text)]
            yield from (Unit("data", "target", [self._line(number)]) for number in targets[-1:])

    def _line_unit(self, number: int) -> Unit | None:
        text = self._output.lines[number]
        subject = text.split(" ", 2)[1] if text.startswith("attributes #") else _subject(text)
        is_annotation = subject[0] in "#!" and subject[1:].isdigit()
        name = self._unit_names.get(subject, subject) if is_annotation else self._output.unit_name(subject)
        self._start_place(name)
        line = self._line(number)
        if not is_annotation:
            return Unit("data", "@" if subject[1:].isdigit() else name, [line])
        is_source_offset = line.variables[0].name == "SRCLOC#" and self._output.volatile.source_moves
        return None if is_source_offset else Unit("attributes" if subject[0] == "#" else "metadata", name, [line])

    def _function_unit(self, function: Function) -> Unit:
        texts = self._output.lines
        name = self._output.unit_name(function.name)
        self._start_place(name)
        self._function = function.start
        self._locals = dict(self._addressed.get(function.name, {}))
        body = texts[function.start : function.end]
        self._blocks = {"%" + found[1] for text in body if (found := _BLOCK.match(text))}
        self._values = {found[1] for text in body if (found := _VALUE.match(text))}
        self._values.update(re.findall(rf" (%{_NAME})[,)]", body[0]))

        lines = list(self._header(function.start, function.name))
        for number in range(function.start + 1, function.end):
            text = texts[number]
            if block := _BLOCK.match(text):  # the order of its `; preds` says nothing
                line = self._output.line(number, _TOKEN, self._variable, text=block[1] + ":")
                lines.append(line._replace(ending=""))
            elif not self._layout.by_llvm or text not in ("", "}"):
                lines.append(self._line(number))
        self._function = -1
        return Unit("function", name, lines)

    def _header(self, number: int, name: str) -> Iterator[Line]:
        """A -LABEL cannot define variables, so the arguments follow it in a -SAME."""
        layout = self._layout
        above = self._output.lines[number - 1]
        if layout.function_attributes and above.startswith("; Function Attrs:"):
            yield self._output.line(number - 1, text=above.removeprefix("; "))
        whole = self._line(number)
        if not layout.allows_same:
            yield whole._replace(kind=PLAIN if whole.variables else LABEL)
            return

        header = layout.old_headers.get(name, layout.header)
        if header.start == "name" and any(
            f"@{name}(" in text for text in self._output.lines[self._last_header : number]
        ):
            header = header._replace(start="any type")  # `@f(` alone would match that call
        self._last_header = number
        up_to_name = _UP_TO_NAME.match(whole.text)
        assert up_to_name
        is_all_in_label = header.arguments == "in same if variables" and not whole.variables
        end = len(whole.text) if is_all_in_label else up_to_name.end() + header.parenthesis_in_label
        start = 0 if header.start == "define" else up_to_name.start("name")
        label = self._output.line(number, _TOKEN, self._unnamed_function, text=whole.text[start:end])
        parts = ("define ", Expression("[^@]+"), *label.shape) if header.start == "any type" else label.shape
        yield Line(number, whole.text[:end], parts, kind=LABEL, from_start=False, ending="$" if is_all_in_label else "")
        if not is_all_in_label and header.arguments != "unchecked":
            yield self._output.line(number, _TOKEN, self._variable, text=whole.text[end:])._replace(kind=SAME)

    def _line(self, number: int) -> Line:
        line = self._output.line(number, _TOKEN, self._variable)
        return line._replace(from_start=False) if _TAKES_NO_PREFIX.match(line.text) else line

    def _start_place(self, name: str) -> None:
        self._place = name
        self._first_uses.clear()

    def _unnamed_function(self, token: re.Match[str]) -> Variable | None:
        return self._variable(token) if token[0][0] == "@" else None

    def _variable(self, token: re.Match[str]) -> Variable | None:
        text = token[0]
        if text[0] in "!#@":
            return self._globals.get(text) or self._new_global(token)
        if text[0] != "%":  # a string, or the label of a block
            is_label = token.start() == 0 and token.string[token.end() :] == ":"
            if not is_label or not self._layout.block_variables:
                return None
            text = "%" + text
        elif self._addressed and (addressed := self._addressed_block(token)):
            return addressed
        elif self._function < 0 or (text in self._types and self._is_type(token)):
            return None
        if text not in self._locals:
            self._locals[text] = self._new_local(text)
        return self._locals[text]

    def _addressed_block(self, token: re.Match[str]) -> Variable | None:
        start = token.string.rfind("blockaddress(", 0, token.start())
        address = _BLOCK_ADDRESS.match(token.string, max(start, 0))
        return self._addressed[address[1].strip('"')][address[2]] if address and address.end() == token.end() else None

    def _is_type(self, token: re.Match[str]) -> bool:
        if token[0] not in self._values and token[0] not in self._blocks:
            return True
        return bool(_BEFORE_TYPE.search(token.string, 0, token.start()) or _AFTER_TYPE.match(token.string, token.end()))

    def _new_local(self, text: str) -> Variable:
        layout = self._layout
        key = self._function, text
        regex = "[^ ,]+"
        if layout.by_llvm:
            regex = ".*"
        elif " " in text or "," in text:
            regex = '("[^"]+"|[^ ,]+)'
        number = text[1:] if layout.by_llvm and text[1:].isdigit() else "#"
        if text in self._blocks and layout.block_variables:  # its label has no `%`
            return Variable(key, text[1:], regex, variable_name(text, "BB" + number))
        return Variable(key, text, "%" + regex, variable_name(text, "TMP" + number))

    def _new_global(self, token: re.Match[str]) -> Variable:
        text = token[0]
        key = self._module, text
        scope: Scope = "annotation"
        if text[0] == "@":
            variable = Variable(key, text[1:], "[0-9]+", "GLOB#", "module")
        elif text[0] == "#":
            variable = Variable(key, text[1:], "[0-9]+", "ATTR#", scope)
        else:
            attachment = _ATTACHMENT.search(token.string, max(token.start() - 40, 0), token.start())
            name = variable_name(attachment[1], "META") if attachment else "META"
            variable = Variable(key, text, "![0-9]+", name + "#", scope)
        self._globals[text] = variable
        self._first_uses[variable.name] += 1
        self._unit_names[text] = str(hash((self._place, variable.name, self._first_uses[variable.name])))
        return variable


def _subject(text: str) -> str:
    """Returns what a line outside the functions defines, such as `@g` or `!5`."""
    found = _SUBJECT.search(text)
    return found[0] if found else text
