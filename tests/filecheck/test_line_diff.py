"""lit's diff prints what difflib makes, so ours must give the very same lines."""

import difflib
import random

import pytest

from filecheck import line_diff


def edited_pair(seed):
    """Some lines are frequent, since from 200 lines on difflib treats those in a way of their own."""
    rng = random.Random(seed)
    kinds = rng.choice([2, 10, 100, 10_000])

    def line():
        return rng.choice(["}\n", "\n"]) if rng.random() < 0.2 else f"{rng.randrange(kinds)}\n"

    left = [line() for _ in range(rng.choice([0, 1, 5, 30, 250, 400]))]
    share_edited = rng.choice([0, 0.02, 0.2, 0.5])
    right = []
    for kept in left:
        right += [line() for _ in range(rng.randrange(3))] if rng.random() < share_edited else [kept]
    cut = rng.choice([0, rng.randint(0, len(right))])
    return rng.sample([left, right[cut:] + right[:cut] + [line()] * rng.randrange(2)], 2)


@pytest.mark.parametrize("kind", ["unified_diff", "context_diff"])
def test_a_diff_is_the_one_that_difflib_makes(kind):
    for seed in range(300):
        left, right = edited_pair(seed)
        context = seed % 4
        expected = getattr(difflib, kind)(left, right, "a", "b", n=context)
        assert list(getattr(line_diff, kind)(left, right, "a", "b", context)) == list(expected), seed
