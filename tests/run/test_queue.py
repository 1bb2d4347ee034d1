"""The queue keeps the limits of groups."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from pylit.run.queue import Queue

LIMITS = st.lists(st.sampled_from([("a", 1), ("b", 2), ("c", 1), ("d", 3)]), unique=True).map(tuple)


@given(st.lists(LIMITS, max_size=30), st.integers(1, 5), st.randoms(use_true_random=False))
def test_every_job_runs_once_and_no_group_passes_its_limit(limits, workers, random):
    queue, running, ran = Queue(dict(enumerate(limits))), [], []
    while running := running + queue.take(workers - len(running)):
        assert len(running) <= workers
        active = Counter(limit for job in running for limit in limits[job])
        assert all(count <= most for (_, most), count in active.items())
        ran.append(running.pop(random.randrange(len(running))))
        queue.done(ran[-1])
    assert sorted(ran) == list(range(len(limits)))
