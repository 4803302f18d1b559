"""The leaderboard: which gaps between CRSs are real, and whether conditions agree on the order."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from siminter.evaluation.results import Cell, Comparison, Stability, Standing
from siminter.evaluation.statistics import kendall
from siminter.evaluation.track import Measure


def leaderboard(
    measures: Sequence[Measure], cells: Sequence[Cell], comparisons: Sequence[Comparison]
) -> list[Standing]:
    """For each measure with a direction and each condition, the CRSs from best to worst.

    A CRS that failed on the hard users, or has not reached them yet, has a flattering mean. So
    each two are compared on the users whom they share, and by their means only if there is none.
    """
    signs = {each.name: 1 if each.better == "higher" else -1 for each in measures if each.better}
    boards, beats = defaultdict(list), defaultdict(list)
    gaps: dict[tuple[str, str], dict[tuple[str, str], float]] = defaultdict(dict)
    for cell in cells:
        if cell.metric in signs:
            boards[cell.metric, cell.condition].append(cell)
    for test in comparisons:
        if test.metric in signs and test.between == "crs" and test.delta is not None:
            ahead, behind = (test.a, test.b)[:: test.sign * signs[test.metric]]
            gap = abs(test.delta)
            gaps[test.metric, test.within] |= {(ahead, behind): gap, (behind, ahead): -gap}
            if test.significant:
                beats[test.metric, test.within, ahead].append(behind)
    standings = []
    for key, board in boards.items():
        scores = {c.crs: c.mean * signs[c.metric] for c in board if c.mean is not None}
        if len(board) < 2 or not scores:
            continue
        # Rounded, so that equal means share a place whatever order they were summed in.
        losses = {
            b: sum(round(gaps[key].get((a, b), scores[a] - scores[b]), 12) > 0 for a in scores)
            for b in scores
        }
        for crs in sorted(scores, key=losses.__getitem__):
            rank = 1 + sum(lost < losses[crs] for lost in losses.values())
            best = 1 + sum(crs in beats[*key, other] for other in scores)
            beaten = tuple(beats[*key, crs])
            standings.append(Standing(*key, crs, rank, best, len(scores) - len(beaten), beaten))
        unranked = (cell.crs for cell in board if cell.crs not in scores)
        standings += [Standing(*key, crs, None, None, None, ()) for crs in unranked]
    return standings


def stability(standings: Sequence[Standing]) -> list[Stability]:
    boards: dict[tuple[str, str], dict[str, Standing]] = defaultdict(dict)
    for standing in standings:
        if standing.rank:
            boards[standing.metric, standing.condition][standing.crs] = standing
    found = []
    for (metric, a), (other_metric, b) in combinations(boards, 2):
        ours, theirs = boards[metric, a], boards[other_metric, b]
        shared = [crs for crs in ours if crs in theirs]
        if metric == other_metric and len(shared) > 1:
            tau = kendall(*([board[crs].rank or 0 for crs in shared] for board in (ours, theirs)))
            reversals = tuple(
                (x, y)
                for x in shared
                for y in shared
                if y in ours[x].beats and x in theirs[y].beats
            )
            found.append(Stability(metric, a, b, tau, len(shared), reversals))
    return found
