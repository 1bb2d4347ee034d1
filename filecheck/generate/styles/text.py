"""Reads any output line by line. The checks allow nothing before the first line, or after the last."""

from filecheck.generate.output import Unit
from filecheck.generate.styles.lines import ANYTHING, OutputText


def read(output: OutputText) -> list[Unit]:
    filled = [number for number, text in enumerate(output.lines) if text]
    first, last = filled[0], filled[-1]
    lines = [output.line(number) for number in range(first, last + 1)]
    return [Unit("text", "", [*output.nothing_more(first), *lines, *output.nothing_more(last)], ANYTHING)]
