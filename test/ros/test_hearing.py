"""When silence means that the middleware is deaf, and when it does not."""

import pytest

from dfi_omnistereo_ros.ros.hearing import Hearing


@pytest.mark.parametrize(
    ("before", "gap", "after", "expecting", "lost"),
    [
        (100, 2.0, 0, True, True),
        (100, 2.0, 4, True, True),  # only what had been queued
        (100, 60.0, 20, True, False),  # frames came again, and stopped later
        (100, 0.1, 0, True, False),  # a paused bag
        (100, 2.0, 0, False, False),  # no publisher, or a slow model
        (0, 2.0, 0, True, False),  # never heard, as after joining anew
    ],
)
def test_only_silence_after_a_hold_up_counts(before, gap, after, expecting, lost):
    hearing, verdicts = Hearing(), []
    hearing.look(1000.0, 0, True)
    hearing.look(1000.1, before, True)
    for tick in range(100):
        hearing.look(1000.1 + gap + tick / 10, before + min(tick, after), expecting)
        verdicts.append(hearing.lost)
    assert verdicts[-1] == lost and not any(verdicts[:30])
