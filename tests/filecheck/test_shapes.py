"""Expressions that are compiled with the help of earlier ones come out as they do by themselves."""

import random

import filecheck
from filecheck.syntax import regex, shapes, template
from filecheck.syntax.instructions import TEXT

PARTS = [
    *rb"ab V17 w_2 12 x %s % . , ( ) | * + ? ^ $ { } [ ] \ \1 \. {2} {0} {1,12} (ab|cd) (ab)".split(),
    *rb"[a-zA-Z] [ab[:alpha:]] [ab{] [[.space.]] [[:<:]] [[:space:]] .* [0-9]+ (ab)?".split(),
    b"\0",
]


def expressions(count):
    draw = random.Random(0)
    return [b"".join(draw.choices(PARTS, k=draw.randint(1, 5))) for _ in range(count)]


def test_a_shape_gives_the_code_of_the_parser():
    shaped = 0
    for index, source in enumerate(expressions(8000)):
        fold = index % 2 == 0
        if got := shapes.from_shape(source, fold, regex.parse_anew):
            assert vars(got) == vars(regex.parse_anew(source, fold)), source
            shaped += 1
    assert shaped > 2000


def spelled_out(block):
    """A block's anchors, and each way through it as single bytes and runs."""
    addition, _, gap, anchors = block
    assert gap is None or gap.lead == addition % ()
    ways = gap.ways or [(b"", template._ANYTHING)] if gap else [(b"", [])]
    return anchors, [
        [*addition % (), *lead, *(each for op, arg in reversed(backward) for each in (arg if op == TEXT else [arg]))]
        for lead, backward in ways
    ]


def test_a_leading_word_gives_the_block_of_the_whole_expression():
    split = 0
    for source in expressions(4000):
        escaped = b"v1" + source.replace(b"%", b"%%")
        if block := template._read_after_word(escaped):
            whole = template._read_expression(escaped)
            assert spelled_out(block) == spelled_out(whole), source
            split += 1
    assert split > 500


def test_many_different_expressions_keep_their_own_words():
    numbers = range(2 * regex.MANY_EXPRESSIONS)
    checks = "".join(f"CHECK: {{{{(v{n}|w{n})_[a-z]+;}}}}\n" for n in numbers)
    text = "".join(f"w{n}_x;\n" for n in numbers)
    assert filecheck.check(checks, text).code == 0
    assert filecheck.check(checks, text.replace("w399_", "w398_")).code == 1
    assert filecheck.check(checks + "CHECK: {{(v1|w1_[a-z]+;}}\n", text).code == 2
