"""Finding a limit that nobody has stated, from refusals alone.

The pace climbs until the server refuses. Everyone then pauses, and goes on just under the rate
that the server had been accepting. That pace is held for a while and then raised, slowly and then
ever faster, so that a steady limit costs a rare refusal and a raised one is found.
"""

import math
from collections import deque
from dataclasses import dataclass

START, RAMP = 50.0, 6.0  # requests a second: at first, and more for each one that had to wait
MARGIN = 0.025
SAMPLE = 25  # accepted requests that make a rate worth holding
# Finding the limit again costs a few refusals and part of a pause. A hold keeps both rare.
HOLD_REQUESTS, HOLD_PAUSES = 200, 18
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 5.0  # where the server names none
LONG = 2.5  # a per-second limit shows within this many seconds, and closes for no longer
FUTILE = 4  # cuts that stop no refusals show them to be strays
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
    # At its end:
    ended: float = 0.0
    limit: float = 0.0
    pace: float = 0.0
    rate: float = 0.0  # what the server was accepting
    last_second: float = 0.0  # requests accepted
    early: bool = False  # the pace had not passed the estimate
    futile: bool = False  # early, and the server took the very next request


class Learner:
    def __init__(self) -> None:
        self.pace = START  # requests a second
        self.ramp = START  # a second bound on the pace, while it climbs from a standstill
        self.climb = RAMP
        self.limit: float | None = None  # the estimate; None until there has been a refusal
        self.paused_until = 0.0
        self.scout = 0.0  # seconds to wait for the fate of the first request after a pause
        self.usual_tokens: float | None = None  # set when the limit is on tokens
        self._stretch: Stretch | None = None
        self._past: deque[Stretch] = deque(maxlen=16)
        self._recent: deque[Ticket] = deque()
        self._sent = self._waited = 0
        self._hold = 0.0  # seconds for which the estimate is trusted
        self._evidence = 1.0  # the requests that it rests on
        self._window = 0.0  # the server's, where pauses have shown it to be long
        self._stray_gap = 0.0  # requests from one stray refusal to the next, where there are any
        self._excess, self._last_refused = 0.0, 0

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
            self.pace = self.ramp = self.ramp + self.climb
            if self.limit:
                self.pace = min(self.ramp, self.limit * self._boldness(now - stretch.began))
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
        still_closed = self.limit is not None and ticket.number == stretch.first
        if self._is_stray(ticket) and not still_closed:
            return
        if still_closed:
            past[-1].accepted += stretch.accepted
            stretch = past[-1]
            stretch.futile = False
        elif self._found_strays():
            return
        else:
            self._close(stretch, ticket)
        if on_tokens and ticket.tokens and not self.usual_tokens:
            sizes = [other.tokens for other in self._recent] or [ticket.tokens]
            self.usual_tokens = sum(sizes) / len(sizes)
        stretch.refusals += 1
        self._stretch, self._waited = None, 0
        self.scout = 1.5 * (now - ticket.sent) if still_closed else 0.0
        if wait is None:
            closed = now - stretch.ended
            doubt = min(LONGEST_PAUSE, max(FIRST_PAUSE, min(closed, 0.3), closed / 4))
            self.paused_until = max(self.paused_until, now + doubt)
        else:
            doubt = 1.0 if wait == int(wait) else 0.0  # whole seconds are rounded up
        self.limit, sure = self._estimate(stretch)
        self.pace = min(self.ramp, self.limit * math.exp(-MARGIN))
        self._hold = max(2, HOLD_PAUSES * min(doubt, 1), self._window) if sure else 0.0

    def _boldness(self, seconds: float) -> float:
        """The pace as a multiple of the estimate. It takes both requests and time to rise."""
        if self._hold:
            step = max(1, self._window / 2)
            steps = max(0, min((self._waited - HOLD_REQUESTS) / 50, (seconds - self._hold) / step))
        else:
            steps = min(8 * self._waited / self._evidence, seconds)
        return math.exp(min(9, MARGIN * (steps**2 - 1)))

    def _close(self, stretch: Stretch, ticket: Ticket) -> None:
        stretch.ended, stretch.pace, stretch.rate = ticket.sent, self.pace, self.pace
        stretch.limit = self.limit or 0.0
        stretch.early = stretch.futile = self.pace <= stretch.limit * (1 + MARGIN)
        # A window refuses up to a second late, and a bucket later still unless it is small.
        small = self._past and self._past[0].accepted < SAMPLE
        for span in (1,) if small else (2, 1):
            since = ticket.sent - span
            costs = [t.cost for t in self._recent if t.sent > since and t.number < ticket.number]
            if since >= stretch.began and len(costs) >= 8:
                stretch.rate = min(stretch.rate, sum(costs) / span)
        stretch.last_second = sum(costs)
        self._past.append(stretch)

    def _estimate(self, stretch: Stretch) -> tuple[float, bool]:
        """The limit, and whether that is sure enough to hold."""
        lasted, pause = stretch.ended - stretch.began, self.paused_until - stretch.ended
        first = len(self._past) == 1
        if first:
            self.ramp = START  # a sliding window gives its room back as gradually as it was taken
        seen = bool(self._window)  # one long pause may be an outage
        if pause > LONG and stretch.accepted >= 3:
            self._window = max(self._window, min(60, lasted + pause))
        elif stretch.accepted > 3 * self._window * stretch.limit:
            self._window = 0.0
        accepted, seconds = self._achieved()
        self._evidence = max(accepted, 1)
        if accepted < 0.5 and first:
            return START, False  # closed from the start, which says nothing of the limit
        limit, sure = self._evidence / seconds, accepted >= SAMPLE
        if self._window or pause > LONG:
            return limit, sure and seen and not first
        # A pause of a second may be mostly wasted, and then what was achieved is too low.
        if lasted < 1 <= lasted + pause:  # a second's window, or a small bucket
            limit = max(limit, stretch.last_second)
            if not first and stretch.last_second < min(5, stretch.pace / 1.5):
                sure = self._past[-2].accepted >= 5  # there is no burst, so come from above
                limit = max(limit, stretch.pace * (0.85 if sure else 0.5))
            elif first and not sure:
                limit = max(limit, stretch.pace / 2)
        elif lasted >= 1 and not stretch.early:  # reached from below, so only just passed
            limit, sure = stretch.rate, True
        elif 1 <= lasted < LONG:
            limit = max(limit, 0.9 * stretch.rate)
        if stretch.early:
            if stretch.ended - self._past[0].began < 1:  # perhaps all in one window
                limit = max(limit, 0.7 * stretch.last_second)
            limit = min(limit, stretch.pace * (1 - 2 * MARGIN))
        return max(limit, 0.1), sure

    def _achieved(self) -> tuple[float, float]:
        """Requests accepted and seconds passed, over enough of the latest stretches and pauses."""
        accepted = seconds = 0.0
        for stretch in reversed(self._past):
            share = 1.0
            if seconds and not self._window:
                if stretch is self._past[0]:
                    break  # the first stretch also spent whatever had been saved up
                share = SAMPLE / max(SAMPLE, stretch.accepted)
            seconds += share * (self.paused_until - stretch.began - seconds)
            accepted += share * stretch.accepted
            if (share < 1 or accepted >= SAMPLE) and seconds >= 0.9 * self._window:
                break
        return accepted, max(seconds, 0.001)

    def _found_strays(self) -> bool:
        """Under a real limit, slowing down stops the refusals. If it has not, speed up again."""
        latest = list(self._past)[-FUTILE - 1 :]
        futile = [s for s in latest if s.futile and s.accepted >= 4 * s.refusals]
        if len(futile) < FUTILE - 1 or self.pace > (self.limit or 0):
            return False
        self._stray_gap = sum(s.accepted for s in futile) / sum(s.refusals for s in futile)
        self.pace = self.ramp = max(s.rate for s in latest)
        self.limit, self._excess = None, 0.0
        for stretch in futile:
            stretch.futile = False
        return True

    def _is_stray(self, ticket: Ticket) -> bool:
        """Once there are strays, only refusals well beyond their share count (a CUSUM test)."""
        gap = max(0, ticket.number - self._last_refused)
        self._last_refused += gap
        if gap > 10 * self._stray_gap:
            self._stray_gap = 0.0  # they have ceased
        if not self._stray_gap:
            return False
        self._excess = max(0.0, self._excess - 2 * gap / self._stray_gap) + 1
        if self._excess < EXCESS:
            self._stray_gap = max(8.0, self._stray_gap + (gap - self._stray_gap) / 16)
            return True
        self._stray_gap = 0.0  # or they were none: if they are, they will show again
        return False
