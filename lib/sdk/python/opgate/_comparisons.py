"""Comparisons for outputs that have more than one right answer, for `compared_by`. Over 1 fails.

opgate/comparisons.hpp has the same for C++. NumPy is imported late, since a provider may do without it.
"""

import math
from typing import Any

from ._dtypes import DTYPES, dtype_name
from ._errors import ProviderError

_WRONG = math.inf


def _as_numpy(array: Any) -> Any:
    import numpy as np

    return np.asarray(array.detach().cpu() if hasattr(array, "detach") else array)


def match_within_a_step(found: Any, expected: Any, dtype: object, share: float = 0.99) -> float:
    """Every value is within a step of `dtype` of its rounded `expected` one, and `share` equal it."""
    import numpy as np

    from ._low_bit import nearest
    from ._numpy import finite_sizes

    name, found, expected = dtype_name(dtype), _as_numpy(found), _as_numpy(expected)
    if found.shape != expected.shape:
        raise ProviderError(f"the values have shape {found.shape}, and the expected ones {expected.shape}")
    if (np.isnan(found) != np.isnan(expected)).any() or (np.isinf(found) & (found != expected)).any():
        return _WRONG

    def steps(values: Any) -> Any:
        values = np.nan_to_num(values.astype(np.float64))
        if not DTYPES[name].floating and not name.startswith("f"):
            limits = (
                np.iinfo(f"{'u' * name.startswith('u')}int{name[1:]}")
                if name[1:].isdigit()
                else np.iinfo("uint8")
            )
            return np.rint(values).clip(limits.min, limits.max)
        return nearest(finite_sizes(name), values) * np.sign(values)

    distance = np.abs(steps(found) - steps(expected))
    if not distance.any():
        return 0.0
    return _WRONG if distance.max() > 1 or share >= 1 else min(float(distance.mean()) / (1 - share), _WRONG)


def is_top_k(scores: Any, indices: Any, tolerance: float = 0) -> bool:
    """`indices` names the k largest of each row, in any order. Scores within `tolerance` are ties."""
    import numpy as np

    scores, indices = _as_numpy(scores).astype(np.float64), _as_numpy(indices).astype(np.int64)
    if indices.size == 0:
        return True
    if indices.min() < 0 or indices.max() >= scores.shape[-1] or not np.diff(np.sort(indices)).all():
        return False
    lowest = np.take_along_axis(scores, indices, -1).min(-1)
    np.put_along_axis(scores, indices, -np.inf, -1)
    return bool((scores.max(-1) <= lowest + tolerance).all())


def draws_follow(probabilities: Any, drawn: Any, false_alarm: float = 1e-9) -> float:
    """Scores one draw from each row's distribution.

    A correct sampler scores over 1 with a chance of `false_alarm` at most. The score is the largest of three
    tests, each at a third of that rate. One is Kolmogorov's, with the bound of Dvoretzky, Kiefer and
    Wolfowitz. The others count the least likely outcome and the likeliest, with Chernoff's bound.
    """
    import numpy as np

    weights, drawn = _as_numpy(probabilities).astype(np.float64), _as_numpy(drawn).astype(np.int64).ravel()
    weights, count = weights.reshape(-1, weights.shape[-1]), len(drawn)
    if count != len(weights):
        raise ProviderError(f"there are {len(weights)} distributions and {count} draws")
    if count == 0:
        return 0.0
    if drawn.min() < 0 or drawn.max() >= weights.shape[1]:
        return _WRONG
    weights /= weights.sum(1, keepdims=True)
    own = weights[np.arange(count), drawn]
    if not (own > 0).all():
        return _WRONG
    earlier = np.arange(weights.shape[1]) < drawn[:, None]
    before = (weights * ((weights > own[:, None]) | (weights == own[:, None]) & earlier)).sum(1)
    # A place at random within the outcome's share makes the quantiles of right draws uniform.
    quantiles = np.sort(before + own * np.random.default_rng(0x853C49E6).random(count))
    gap = max(
        (quantiles - np.arange(count) / count).max(), (np.arange(1, count + 1) / count - quantiles).max()
    )
    surprises = [2 * count * gap**2]
    for chance in (np.where(weights > 0, weights, np.inf).min(1), weights.max(1)):
        expected, seen = float((weights * (weights == chance[:, None])).sum()), int((own == chance).sum())
        terms = ((seen, expected), (count - seen, count - expected))
        surprises.append(sum(found * math.log(found / max(due, 1e-300)) for found, due in terms if found))
    return math.sqrt(max(surprises) / math.log(6 / false_alarm))
