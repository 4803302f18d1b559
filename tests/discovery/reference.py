"""The procedure and the five variants in plain loops, as docs/discovery.md defines them.

It shares nothing with the package but the split of the real profiles that a seed fixes.
"""

import math

TIE = 0.5 / 1024


def steps(value):
    return round(value * 1024)


def weighted_mean(pairs):
    total = weights = 0.0
    for weight, value in pairs:
        total += weight * value
        weights += weight
    return total / weights if weights else None


def by_user(verdicts, users):
    found = [{} for _ in range(users)]
    for user, item, value, liked in zip(*(column.tolist() for column in verdicts), strict=True):
        found[user][item] = (value, liked)
    return found


class Reference:
    """`variant` is cbf, cbf_obf, cf, cf_prime or cft. Items are compared by their genres."""

    def __init__(self, split, variant, options):
        self.split, self.variant, self.options = split, variant, options
        self.users = range(len(split.people.users))
        self.genres = [frozenset(item.genres) for item in split.people.items]
        self.kinds = set(self.genres)
        self.initial = by_user(split.initial, len(self.users))
        self.real = by_user(split.hidden, len(self.users))
        self.waiting = [split.candidates(user).tolist() for user in self.users]
        self.profile = [{} for _ in self.users]
        self.cases = [[] for _ in self.users]  # [genres, interest, drift]
        self.friends = [{} for _ in self.users]
        self.neighbours = [{} for _ in self.users]
        self.offered = [[] for _ in self.users]

    @staticmethod
    def similarity(a, b):
        return len(a & b) / math.sqrt(len(a) * len(b)) if a and b else 0.0

    def near(self, a, b):
        similarity = self.similarity(a, b)
        return similarity if similarity >= self.options.nearness - TIE else 0.0

    def confidence(self, user, genres):
        return weighted_mean(
            (self.near(genres, other) * drift, interest)
            for other, interest, drift in self.cases[user]
        )

    def opinion(self, user, item):
        return weighted_mean(
            (trust, self.profile[friend][item])
            for friend, trust in self.friends[user].items()
            if item in self.profile[friend]
        )

    def above(self, value):
        return 0 if value is None else steps(value - self.options.upper)

    def agreeing(self, user, playing):
        found = {}
        for other in self.users:
            gaps = []
            for item, value in self.profile[user].items():
                answer = self.profile[other].get(item)
                if answer is None and playing:
                    answer = self.confidence(other, self.genres[item])
                if answer is not None:
                    gaps.append(abs(answer - value))
            if other != user and len(gaps) >= self.options.min_answers:
                trust = 1 - sum(gaps) / len(gaps)
                if trust > self.options.threshold + TIE:
                    found[other] = trust
        return found

    def exploring(self, user):
        return not any(self.above(self.confidence(user, kind)) > 0 for kind in self.kinds)

    def score(self, user, item, exploring):
        confidence = self.confidence(user, self.genres[item])
        if self.variant != "cbf" and self.above(confidence) <= 0:
            doubtful = confidence is None or confidence >= self.options.lower - TIE
            if doubtful and (opinion := self.opinion(user, item)) is not None:
                return self.above(opinion)
        return 0.5 * exploring if confidence is None else self.above(confidence)

    def votes(self, user, item):
        if self.variant != "cf" and self.above(self.opinion(user, item)) <= 0:
            return 0
        advisers = (self.friends if self.variant == "cft" else self.neighbours)[user]
        return steps(
            sum(
                trust
                for other, trust in advisers.items()
                if self.profile[other].get(item, -1) >= self.options.favourite - TIE
            )
        )

    def recommend(self, user):
        waiting, exploring = self.waiting[user], self.exploring(user)
        sources = [{item: self.score(user, item, exploring) for item in waiting}]
        if self.variant in ("cf", "cf_prime", "cft"):
            sources.insert(0, {item: self.votes(user, item) for item in waiting})
        offers = []
        while sources and waiting and len(offers) < self.split.procedure.per_day:
            scores = sources.pop(0)
            best = max(waiting, key=scores.get)
            if scores[best] > 0:
                offers.append(best)
                waiting.remove(best)
                sources.append(scores)
        return offers

    def discover(self, user, item, value, liked):
        if liked:
            for case in self.cases[user]:
                gain = self.options.reinforcement * self.near(self.genres[item], case[0])
                case[2] += gain * (1 - case[2])
        self.cases[user].append([self.genres[item], value, 1.0])
        self.profile[user][item] = value

    def adapt(self, user, item):
        for friend, trust in list(self.friends[user].items()):
            if item in self.profile[friend]:
                agreed = 1 - abs(self.profile[user][item] - self.profile[friend][item])
                trust = self.options.phi * trust + (1 - self.options.phi) * agreed
                self.friends[user][friend] = trust
                if trust <= self.options.threshold + TIE:
                    del self.friends[user][friend]

    def day(self, day):
        """The day's offers, by user."""
        options, arrival = self.options, self.split.arrival.tolist()
        present = [user for user in self.users if arrival[user] <= day]
        for user in present:
            for case in self.cases[user]:
                case[2] *= 1 - options.forgetting
            self.cases[user] = [case for case in self.cases[user] if case[2] >= options.floor - TIE]
            if arrival[user] == day:
                for item, (value, _) in self.initial[user].items():
                    self.discover(user, item, value, liked=False)
        for user in present:
            if self.variant != "cbf" and (day - arrival[user]) % options.search_every == 0:
                found = self.agreeing(user, options.contacts == "playing_agents")
                self.friends[user] = found | self.friends[user]
                if self.variant in ("cf", "cf_prime"):
                    self.neighbours[user] = self.agreeing(user, playing=False)
        offers = {user: some for user in present if (some := self.recommend(user))}
        for turn in range(self.split.procedure.per_day):
            made = [(user, some[turn]) for user, some in offers.items() if turn < len(some)]
            judged = [(user, item) for user, item in made if item in self.real[user]]
            for user, item in judged:
                self.discover(user, item, *self.real[user][item])
            for user, item in judged:
                self.adapt(user, item)
        for user, some in offers.items():
            self.offered[user] += some
        return offers

    def measures(self, user):
        def share(part, whole):
            return part / whole if whole else math.nan

        real, offered = self.real[user], self.offered[user]
        verdicts = [real[item][1] for item in offered if item in real]
        relevant = sum(liked for _, liked in real.values())
        kinds = [self.genres[item] for item in offered if self.genres[item]]
        pairs = [self.similarity(a, b) for at, a in enumerate(kinds) for b in kinds[:at]]
        found = {
            "precision": share(sum(verdicts), len(verdicts)),
            "precision_all": share(sum(verdicts), len(offered)),
            "unrated_share": share(len(offered) - len(verdicts), len(offered)),
            "recall": share(sum(verdicts), relevant),
            "f_measure": share(2 * sum(verdicts), len(verdicts) + relevant),
            "fallout": share(verdicts.count(False), len(real) - relevant),
            "diversity": 1 - share(sum(pairs), len(pairs)),
            "offers": len(offered),
            "cases": len(self.cases[user]),
            "friends": len(self.friends[user]),
        }
        if self.split.procedure.folds:
            held_out = by_user(self.split.held_out, len(self.users))[user]
            exploring, right = self.exploring(user), {True: [], False: []}
            for item, (_, liked) in held_out.items():
                voted = self.variant in ("cf", "cf_prime", "cft") and self.votes(user, item) > 0
                right[liked].append((voted or self.score(user, item, exploring) > 0) == liked)
            halves = [share(sum(side), len(side)) for side in right.values()]
            found["held_out_accuracy"] = share(sum(right[True] + right[False]), len(held_out))
            found["held_out_balanced_accuracy"] = sum(halves) / 2
        return found
