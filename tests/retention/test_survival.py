import random

import pytest
from scipy.stats import CensoredData, ecdf

from agent_git.model import HUMAN, Verdict
from agent_git.retention.survival import DAY, Cohort, curve, curves

AI = Verdict("ai", "codex", "gpt")


def cohort(days, lines, dead, verdict=AI):
    died, cause = (days * DAY, "person") if dead else (None, None)
    return Cohort(verdict, "Dev", "src/a.py", 0, died, cause, days * DAY, lines)


@pytest.mark.parametrize("seed", range(20))
def test_the_estimate_agrees_with_scipy(seed):
    chance = random.Random(seed)
    rows = [(chance.randint(0, 40), chance.randint(1, 9), chance.random() < 0.5) for _ in range(30)]
    ages = {kind: [d for d, n, dead in rows if dead == kind for _ in range(n)] for kind in (0, 1)}
    expected = ecdf(CensoredData(uncensored=ages[1], right=ages[0])).sf
    ours = curve(cohort(*row) for row in rows)
    for day in range(max(row[0] for row in rows) + 1):
        assert ours.at(day) == pytest.approx(expected.evaluate(day))


def test_young_lines_cannot_answer_unless_all_have_died():
    assert curve([cohort(3, 5, False), cohort(2, 5, True)]).at(7) is None
    assert curve([cohort(2, 5, True)]).at(7) == 0
    assert curve([]).at(1) is None


def test_mixed_lines_are_left_out_and_people_stay_beside_each_model():
    cohorts = [cohort(1, 1, False, v) for v in (HUMAN, AI, AI._replace(kind="mixed"))]
    assert list(curves(cohorts, "model")) == [("gpt", "ai"), ("", "human")]
    assert list(curves(cohorts, "path")) == [("src/", "ai"), ("src/", "human")]
