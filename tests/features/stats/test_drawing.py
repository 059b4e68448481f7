"""The drawing of what blocks what."""

import random

import pytest

from gatework.features.stats import pages
from gatework.work import ids
from gatework.work.index import Row


def rows_of(blockers):
    return [
        Row(ids.key(name), name, name, name, "Title", "active", blocked_by=tuple(waits_for))
        for name, waits_for in blockers.items()
    ]


@pytest.mark.parametrize("with_rings", [False, True])
def test_every_link_is_drawn_and_no_box_covers_another(with_rings):
    chance, names = random.Random(1), [f"WORK-{n:03}" for n in range(1, 30)]
    for _ in range(20):
        blockers = {
            name: chance.sample(
                names if with_rings else ["GONE-1", *names[:n]], chance.randint(0, 1)
            )
            for n, name in enumerate(names)
        }
        drawings, left_out = pages.dependencies(rows_of(blockers))
        assert left_out == 0
        assert sum(len(one.arrows) for one in drawings) == sum(map(len, blockers.values()))
        for one in drawings:
            assert len({(box.x, box.y) for box in one.boxes}) == len(one.boxes)
            across = {box.name: box.x for box in one.boxes}
            in_order = all(across[name] < box.x for box in one.boxes for name in box.waits_for)
            assert in_order or with_rings


def test_a_long_chain_is_cut_and_the_rest_counted():
    chain = {f"WORK-{n}": [f"WORK-{n - 1}"] for n in range(1, 1000)}
    (drawn,), left_out = pages.dependencies(rows_of(chain))
    assert (len(drawn.boxes), left_out) == (300, 700)
