"""`lit.BooleanExpression`, which evaluates a condition such as `linux && !asan`.

pylit's own evaluator, in `script/conditions.py`, has no steps that a suite could change. But suites derive from this
class and override its `parse` methods: intel/llvm's SYCL tests add a third value, "unknown". So it has the methods that
they rely on. Each starts at `self.token`, and leaves its answer in `self.value`.
"""

import re
from collections.abc import Callable, Collection, Iterator
from operator import and_, or_

from pylit.compat.replacements import changed_classes, served
from pylit.model.errors import PylitError
from pylit.script import conditions

_LIT_NAME = "lit.BooleanExpression.BooleanExpression"
_OPERATORS = ("&&", "||", "!", "(", ")")
_TOKEN = r"&&|\|\||[!()]|(?:[-+=._a-zA-Z0-9]|\{\{.+?\}\})+|(?P<stray>\S)"


@served(_LIT_NAME, fixed="Pattern")
class BooleanExpression:
    END = object()  # the token after the last

    def __init__(self, string: str, variables: Collection[str]) -> None:
        self.tokens = BooleanExpression.tokenize(string)
        self.variables = {*variables, "true"}
        self.token: object = None
        self.value: object = None

    @staticmethod
    def evaluate(string: str, variables: Collection[str]) -> bool:
        """Whether the condition holds for those features. A bad one is a `ValueError`."""
        if any(name.startswith(_LIT_NAME) for name in changed_classes()):
            return bool(BooleanExpression(string, set(variables)).parseAll())
        return _evaluate(string, variables)  # its messages explain more

    @staticmethod
    def tokenize(string: str) -> Iterator[object]:
        for token in re.finditer(_TOKEN, string):
            if token["stray"]:
                raise ValueError(f"a condition cannot have {token[0]!r}")
            yield token[0]
        yield BooleanExpression.END

    @staticmethod
    def isMatchExpression(token: object) -> bool:
        return isinstance(token, str) and token not in _OPERATORS

    def quote(self, token: object) -> str:
        return "the end" if token is BooleanExpression.END else repr(token)

    def accept(self, t: object) -> bool:
        """Moves past the token, if it is the one given."""
        is_next = self.token == t
        if is_next:
            self.token = next(self.tokens, BooleanExpression.END)
        return is_next

    def expect(self, t: object) -> None:
        if not self.accept(t):
            raise ValueError(f"expected {self.quote(t)}, but found {self.quote(self.token)}")

    def parseAll(self) -> object:
        self.accept(self.token)  # moves to the first token
        self.parseOR()
        self.expect(BooleanExpression.END)
        return self.value

    def parseOR(self) -> None:
        self._parse_chain(self.parseAND, "||", or_)

    def parseAND(self) -> None:
        self._parse_chain(self.parseNOT, "&&", and_)

    def parseNOT(self) -> None:
        """Reads one operand: a feature, a negation or a condition in parentheses."""
        if BooleanExpression.isMatchExpression(self.token):
            self.parseMATCH()
        elif self.accept("!"):
            self.parseNOT()
            self.value = not self.value
        else:
            self.expect("(")
            self.parseOR()
            self.expect(")")

    def parseMATCH(self) -> None:
        self.value = _evaluate(str(self.token), self.variables)
        self.token = next(self.tokens)

    def _parse_chain(
        self, parse_operand: Callable[[], None], operator: str, join: Callable[[bool, bool], bool]
    ) -> None:
        parse_operand()
        while self.accept(operator):
            so_far = bool(self.value)
            parse_operand()
            self.value = join(so_far, bool(self.value))


def _evaluate(condition: str, features: Collection[str]) -> bool:
    try:
        return conditions.evaluate(condition, features)
    except PylitError as error:
        raise ValueError(str(error)) from None
