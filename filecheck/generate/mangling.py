"""Gets a function's name in the source from its symbol, as far as is needed to find its definition."""

import re
from typing import NamedTuple

_OPERATORS = dict(
    re.findall(
        r"(\w\w)=(\S+)",
        "nw=new na=new[] dl=delete da=delete[] ps=+ ng=- ad=& de=* co=~ pl=+ mi=- ml=* dv=/ rm=% an=& or=| eo=^ aS== "
        "pL=+= mI=-= mL=*= dV=/= rM=%= aN=&= oR=|= eO=^= ls=<< rs=>> lS=<<= rS=>>= eq=== ne=!= lt=< gt=> le=<= ge=>= "
        "ss=<=> nt=! aa=&& oo=|| pp=++ mm=-- cm=, pt=-> cl=() ix=[]",
    )
)
_ITANIUM_START = re.compile(r"_?_Z(?P<nested>N[rVKRO]*)?")
_ITANIUM_PART = re.compile(
    r"L?(?P<length>[0-9]+)|(?P<special>[CD][0-5])|(?P<skipped>St|S[0-9A-Z]*_|B(?=[0-9]))|[a-zI]\w"
)
_TEMPLATE_TOKEN = re.compile(r"L[a-z]+n?[0-9]+E|[ST][0-9A-Z]*_|A[0-9]+_|(?P<length>[0-9]+)|.")
_MICROSOFT = re.compile(r"\x01?\?(?:\?(?P<special>[01])|\?\$)?(?P<path>\w+(?:@\w+)*)@")
_FLANG = re.compile(r"_Q(?:[MF][a-z0-9_]+)*P([a-z0-9_]+)$")
_RUST_HASH = re.compile(r"h[0-9a-f]{16}$")


class SourceName(NamedTuple):
    path: tuple[str, ...]  # such as ("ns", "Shape", "~Shape")
    signature: str = ""  # tells overloads apart


def source_name(symbol: str) -> SourceName:
    if start := _ITANIUM_START.match(symbol):
        name = _itanium(symbol, start.end(), is_nested=bool(start["nested"]))
        return name if name.path else SourceName((symbol,))
    if found := _MICROSOFT.match(symbol):
        path = found["path"].split("@")[::-1]
        if found["special"]:
            path.append(path[-1] if found["special"] == "0" else "~" + path[-1])
        return SourceName(tuple(path), symbol[found.end() :])
    if found := _FLANG.match(symbol):
        return SourceName((found[1],))
    return SourceName((symbol,))


def _itanium(symbol: str, position: int, is_nested: bool) -> SourceName:
    """Reads a name such as `_ZN2ns5ShapeD2Ev`. The complete and the base destructor come out the same."""
    path: list[str] = []
    is_tag = False
    while part := _ITANIUM_PART.match(symbol, position):
        position = part.end()
        if part["length"]:
            position += int(part["length"][:6])
            if not is_tag:
                path.append(symbol[part.end() : position])
        elif part["special"] and path:
            path.append(path[-1] if part[0][0] == "C" else "~" + path[-1])
        elif part[0][0] == "I":
            position = _after_template_arguments(symbol, part.start() + 1)
        elif part[0] in _OPERATORS:
            path.append("operator" + _OPERATORS[part[0]])
        elif not part["skipped"]:
            return SourceName(())
        is_tag = part[0] == "B"
        if path and not is_nested:
            break
    names = [name for name in path if not _RUST_HASH.match(name) and not name.startswith("_GLOBAL__N")]
    return SourceName(tuple(names), symbol[position:])


def _after_template_arguments(symbol: str, position: int) -> int:
    depth = 1
    while depth and (token := _TEMPLATE_TOKEN.match(symbol, position)):
        position = token.end() + int((token["length"] or "0")[:6])
        if token[0] in "INXJFL":
            depth += 1
        elif token[0] == "E":
            depth -= 1
    return position
