"""Makes one pattern from the same line of several outputs, with the narrowest expression wherever they differ.

    getelementptr inbounds i8, ptr %p, i64 288
    getelementptr inbounds nuw i8, ptr %p, i64 320
    getelementptr inbounds {{(nuw )?}}i8, ptr [[P]], i64 {{288|320}}

Lines that are different instructions, or that use other values, have no such pattern.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from filecheck.generate.output import Expression, Line, Part, Variable
from filecheck.generate.sequences import equal_pairs
from filecheck.syntax.regex import escape
from filecheck.syntax.source import decode, encode

_TOKEN = re.compile(r"(?:(?<!\w)-)?\w(?:[\w.]*\w)?|\s+|.")
_WORD = re.compile(r"-?\w")
_KEYWORD_END = re.compile(r"(?<=[A-Z]{3}):")  # of what lit may take for one of its own


class Alternatives(NamedTuple):
    """A place where the outputs differ."""

    regex: str
    texts: Sequence[str]  # one for each output


# A list has the variable of each output.
MergedPart = str | Expression | Alternatives | list[Variable]


def merge(lines: Sequence[Line], is_code: bool) -> Sequence[MergedPart] | None:
    """Returns None if the lines differ in shape."""
    first, *others = lines
    if not others:
        return [[part] if isinstance(part, Variable) else part for part in first.parts]
    if any(line.kind != first.kind or bool(line.indent) != bool(first.indent) for line in others):
        return None
    if all(line.shape == first.shape for line in others):
        return [_in_common(parts) for parts in zip(*(line.parts for line in lines), strict=True)]
    tokens = [list(_tokens(line)) for line in lines]
    columns = list(_columns(tokens))
    if _is_other_instruction(columns) if is_code else _is_other_text(columns):
        return None
    return _joined(_in_common([texts[0] for texts in column]) if same else _either(column) for same, column in columns)


def _in_common(parts: Sequence[Part]) -> MergedPart:
    first = parts[0]
    return [part for part in parts if isinstance(part, Variable)] if isinstance(first, Variable) else first


def _tokens(line: Line) -> Iterator[Part]:
    for part in line.parts:
        if isinstance(part, str):
            yield from _TOKEN.findall(part)
        else:
            yield part


def _shape(token: Part) -> object:
    return (token.scope, token.regex) if isinstance(token, Variable) else token


_Column = tuple[bool, Sequence[Sequence[Part]]]  # whether the outputs agree here, and the tokens of each


def _columns(tokens: Sequence[Sequence[Part]]) -> Iterator[_Column]:
    """Yields a column for each token that all the lines have, and one for each stretch between two of those."""
    solid = [[index for index, token in enumerate(line) if token != " "] for line in tokens]
    shapes = [[_shape(line[index]) for index in indices] for line, indices in zip(tokens, solid, strict=True)]
    places = [dict(equal_pairs(shapes[0], shape)) for shape in shapes]
    starts = [0] * len(tokens)
    for at in range(len(solid[0])):
        if all(at in place for place in places):
            ends = [indices[place[at]] for indices, place in zip(solid, places, strict=True)]
            yield from _stretch([line[start:end] for line, start, end in zip(tokens, starts, ends, strict=True)])
            yield True, [line[end : end + 1] for line, end in zip(tokens, ends, strict=True)]
            starts = [end + 1 for end in ends]
    yield from _stretch([line[start:] for line, start in zip(tokens, starts, strict=True)])


def _stretch(tokens: Sequence[Sequence[Part]]) -> Iterator[_Column]:
    """A blank that all the lines have at one end of the stretch stays outside its expression."""
    blank = True, [[" "]] * len(tokens)
    if all(each and each[0] == " " for each in tokens):
        yield blank
        tokens = [each[1:] for each in tokens]
    ends_in_blank = all(each and each[-1] == " " for each in tokens)
    if ends_in_blank:
        tokens = [each[:-1] for each in tokens]
    if any(tokens):
        yield False, tokens
    if ends_in_blank:
        yield blank


def _is_other_instruction(columns: Sequence[_Column]) -> bool:
    """Whether the lines have other operands, or differ in their first word and in more besides.

    `add r1, r2` and `addi r1, r2` are one line, and so are `add r1, 2` and `add r3, 4`. `mul r1, 4` is another.
    """
    differing = [column for same, column in columns if not same]
    tokens = [token for column in differing for each in column for token in each]
    if any(isinstance(token, Variable) and token.scope != "annotation" for token in tokens):
        return True
    for same, column in columns:
        words = list(map(_words, column))
        if all(words):
            is_one_word = all(len(each) == 1 for each in words)
            return not same and not (is_one_word and len(differing) == 1)
    return False


def _is_other_text(columns: Sequence[_Column]) -> bool:
    """Whether the lines have no word in common, and are more than one word each: `all done` and `2 left`."""
    has_common_word = any(same and _words(column[0]) for same, column in columns)
    return not has_common_word and any(len(_words(tokens)) > 1 for _, column in columns for tokens in column)


def _words(tokens: Sequence[Part]) -> list[str]:
    return [token for token in tokens if isinstance(token, str) and _WORD.match(token)]


def _either(column: Sequence[Sequence[Part]]) -> Alternatives:
    regexes = list(dict.fromkeys("".join(map(_regex, tokens)) for tokens in column))
    regex = "|".join(each for each in regexes if each)
    if "" in regexes:
        regex = f"({regex})?"
    texts = ["".join(map(_text, tokens)) for tokens in column]
    return Alternatives(_KEYWORD_END.sub("[:]", regex), texts)


def _regex(token: Part) -> str:
    if not isinstance(token, str):
        return token.regex
    return "[}]" if token == "}" else decode(escape(encode(token)))  # `\}` at the end would close the block early


def _text(token: Part) -> str:
    if isinstance(token, Expression):
        return "..."
    return token if isinstance(token, str) else token.text


def _joined(parts: Iterator[MergedPart]) -> list[MergedPart]:
    joined: list[MergedPart] = []
    for part in parts:
        if isinstance(part, str) and joined and isinstance(joined[-1], str):
            joined[-1] += part
        else:
            joined.append(part)
    return joined
