"""lit's name for a condition over features."""

from collections.abc import Collection

from pylit.model.errors import PylitError
from pylit.script import conditions

__all__ = ["BooleanExpression"]


class BooleanExpression:
    @staticmethod
    def evaluate(string: str, variables: Collection[str]) -> bool:
        try:
            return conditions.evaluate(string, variables)
        except PylitError as error:
            raise ValueError(str(error)) from None
