"""Finding a limit that nobody has stated, from refusals alone.

The pace climbs until the server refuses. Everyone then pauses, and goes on just under the rate
that the server had been accepting. From there the pace creeps up, slowly and then ever faster, so
that a steady limit costs a rare refusal and a raised one is found.
"""

import math
from collections import deque
from dataclasses import dataclass

START, RAMP = 50.0, 6.0  # requests a second: at first, and more for each one that had to wait
MARGIN = 0.025
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 5.0  # where the server names none
SAMPLE = 25  # accepted requests that make a rate worth trusting
FUTILE = 4  # cuts in a row that stop no refusals show them to be strays
EXCESS = 5  # refusals beyond the strays' share that show a limit all the same


@dataclass(slots=True)
class Ticket:
    """An admitted request."""

    number: int
    sent: float
    tokens: float
    cost: float  # in requests of the usual size; 0 once refused
    beside: int  # requests in flight, itself included


@dataclass(slots=True)
class Stretch:
    """From the end of a pause to the next refusal."""

    began: float
    first: int  # the number of its first ticket
    accepted: float = 0.0
    refusals: int = 0
    ended: float = 0.0
    rate: float = 0.0  # accepted a second, just before it ended
    early: bool = False  # it ended before the pace had passed the estimate


class Learner:
    def __init__(self) -> None:
        self.pace = START  # requests a second
        self.ramp = START  # a second bound on the pace, while it climbs from a standstill
        self.limit: float | None = None  # the estimate; None until there has been a refusal
        self.paused_until = 0.0
        self.scout = 0.0  # seconds to wait for the fate of the first request after a pause
        self.usual_tokens: float | None = None  # set when the limit is on tokens
        self._stretch: Stretch | None = None
        self._past: deque[Stretch] = deque(maxlen=16)
        self._recent: deque[Ticket] = deque()
        self._sent = self._waited = 0
        self._hold_requests, self._hold_seconds, self._window = 1.0, 1.0, 0.0
        self._stray_gap, self._excess, self._last_refused = 0.0, 0.0, 0

    def admit(self, now: float, tokens: float, beside: int, waited: bool) -> Ticket:
        self._sent += 1
        cost = tokens / self.usual_tokens if self.usual_tokens else 1.0
        ticket = Ticket(self._sent, now, tokens, cost, beside)
        stretch = self._stretch = self._stretch or Stretch(now, self._sent)
        stretch.accepted += cost  # until it is refused
        recent = self._recent
        recent.append(ticket)
        while recent[0].sent < now - 3:
            recent.popleft()
        if waited:  # a pace that holds nothing back has not been tested
            self._waited += 1
            self.pace = self.ramp = self.ramp + RAMP
            if self.limit:
                seconds = now - stretch.began
                age = min(self._waited / self._hold_requests, seconds / self._hold_seconds)
                self.pace = min(self.ramp, self.limit * math.exp(min(9, MARGIN * (age**4 - 1))))
        return ticket

    def refused(self, now: float, ticket: Ticket, wait: float | None, on_tokens: bool) -> None:
        """`wait` is the server's Retry-After."""
        stretch, past = self._stretch, self._past
        if wait is not None:
            self.paused_until = max(self.paused_until, now + wait)
        cost, ticket.cost = ticket.cost, 0
        if stretch is None or ticket.number < stretch.first:  # it left before the pause began
            past[-1].accepted -= cost
            past[-1].refusals += 1
            return
        stretch.accepted -= cost
        still_closed = bool(past) and ticket.number == stretch.first
        if self._is_stray(ticket) and not still_closed:
            return
        if on_tokens and ticket.tokens and not self.usual_tokens:
            sizes = [other.tokens for other in self._recent]
            self.usual_tokens = sum(sizes) / len(sizes)

        if still_closed:
            past[-1].accepted += stretch.accepted
            stretch = past[-1]
        else:
            stretch.ended, stretch.rate = ticket.sent, self._rate_before(ticket, stretch)
            stretch.early = self.limit is not None and self.pace <= self.limit
            past.append(stretch)
        stretch.refusals += 1
        self._stretch, self._waited = None, 0
        self.scout = 1.5 * (now - ticket.sent) if still_closed else 0.0
        if wait is None:
            closed = now - stretch.ended
            doubt = min(LONGEST_PAUSE, max(FIRST_PAUSE, min(closed, 0.3), closed / 4))
            self.paused_until = max(self.paused_until, now + doubt)
        else:
            doubt = 1.0 if wait == int(wait) else 0.0  # whole seconds are rounded up
        self._estimate(stretch, doubt)
        self._suspect_strays()

    def _rate_before(self, ticket: Ticket, stretch: Stretch) -> float:
        span = min(2, int(ticket.sent - stretch.began))
        earlier = [
            t.cost
            for t in self._recent
            if t.number < ticket.number and t.sent > ticket.sent - max(span, 1)
        ]
        if not span:
            return sum(earlier) if self.limit is None else self.pace
        return min(self.pace, sum(earlier) / span) if len(earlier) >= SAMPLE else self.pace

    def _estimate(self, stretch: Stretch, doubt: float) -> None:
        """`doubt` is how much of the pause may be needless."""
        lasted, pause = stretch.ended - stretch.began, self.paused_until - stretch.ended
        first = stretch is self._past[0]
        if pause > 2.5 and stretch.accepted >= 3:
            self._window = max(self._window, min(60, lasted + pause))
        accepted, seconds = self._achieved()
        limit, sure = max(accepted, 1) / seconds, accepted >= SAMPLE
        if first:
            # The allowance was full at the start, so this errs high, and the next refusal mends it.
            self.ramp = START
            if seconds < 2.5:
                limit = stretch.rate / min(1, seconds)
        elif self._window:
            pass
        elif not stretch.early and lasted >= 1:
            limit, sure = stretch.rate, True  # reached from below, so it has only just been passed
        else:
            sure = sure and doubt < seconds / 20
        self.limit = max(limit, 1 / 60)
        self.pace = min(self.ramp, self.limit * math.exp(-MARGIN))
        # Finding the limit again costs a few refusals and some needless waiting: keep both rare.
        self._hold_requests = 200 if sure else SAMPLE
        self._hold_seconds = max((18 if sure else 2) * min(doubt, 1), self._window, 0.01)

    def _achieved(self) -> tuple[float, float]:
        """Requests accepted and seconds passed, over the latest stretches and their pauses."""
        accepted = seconds = 0.0
        for stretch in reversed(self._past):
            if stretch is self._past[0] and seconds and not self._window:
                break
            accepted += stretch.accepted
            seconds = self.paused_until - stretch.began
            if accepted >= SAMPLE and seconds >= 0.9 * self._window:
                break
        return accepted, max(seconds, 0.001)

    def _suspect_strays(self) -> None:
        futile = list(self._past)[-FUTILE:]
        passed, refused = sum(s.accepted for s in futile), sum(s.refusals for s in futile)
        if (
            sum(s.early for s in futile) >= FUTILE - 1
            and passed > 3 * refused
            and refused <= FUTILE + 1
        ):
            self._stray_gap, self._excess = passed / refused, 0.0
            self.pace = self.ramp = max(s.rate for s in futile)
            self.limit = None
            for stretch in futile:
                stretch.early = False

    def _is_stray(self, ticket: Ticket) -> bool:
        """Once there are strays, only refusals well beyond their share count (a CUSUM test)."""
        gap = max(0, ticket.number - self._last_refused)
        self._last_refused += gap
        if gap > 10 * self._stray_gap:
            self._stray_gap = 0.0  # they have ceased
        if not self._stray_gap:
            return False
        self._excess = max(0.0, self._excess - 2 * gap / self._stray_gap) + 1
        self._stray_gap += (gap - self._stray_gap) / 16
        if self._excess < EXCESS:
            return True
        self._excess = 0.0
        return False
