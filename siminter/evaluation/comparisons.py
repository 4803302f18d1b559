"""Paired tests between cells, corrected in their families."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from siminter.evaluation.results import Between, CellKey, Comparison
from siminter.evaluation.statistics import Floats, holm, paired, users_needed

_UNTESTED = {0: "no user has a value on both sides", 1: "one user is too few to test"}


def compare(
    plan: Sequence[tuple[str, Between, str, CellKey, CellKey]],
    columns: Mapping[tuple[CellKey, str], Floats],
    primary: Sequence[str],
    alpha: float,
    seed: int,
) -> list[Comparison]:
    """`plan` holds (metric, between, within, a, b). Every column has its users in one order.

    The primary metrics are one Holm family, and each other metric is a family of its own.
    """
    tests = paired([(columns[a, name], columns[b, name]) for name, _, _, a, b in plan], alpha, seed)
    families = defaultdict(list)
    for place, (metric, *_) in enumerate(plan):
        families[None if metric in primary else metric].append(place)
    found = {}
    for family, places in families.items():
        adjusted = holm([tests[place].p for place in places])
        # Holm's threshold lies between this and alpha, so planning with this is on the safe side.
        strictest = alpha / max(1, len(adjusted) - adjusted.count(None))
        for place, p_holm in zip(places, adjusted, strict=True):
            (metric, between, within, a, b), test = plan[place], tests[place]
            axis = 0 if between == "conditions" else 1
            significant = p_holm is not None and p_holm < alpha
            needed = None if significant else users_needed(test.dz, strictest)
            found[place] = Comparison(
                *(metric, between, within, a[axis], b[axis]),
                **test._asdict(),
                p_holm=p_holm,
                primary=family is None,
                significant=significant,
                users_needed=needed and max(needed, test.n + 1),
                reason=_UNTESTED.get(test.n),
            )
    return [found[place] for place in range(len(plan))]
