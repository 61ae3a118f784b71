"""The logistic Elo scale."""

import math

ELO_PER_LOGIT = 400 / math.log(10)


def elo(score: float) -> float:
    if score in (0, 1):
        return math.inf if score else -math.inf
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def expected_score(difference: float) -> float:
    return 1 / (1 + 10 ** (-difference / 400))
