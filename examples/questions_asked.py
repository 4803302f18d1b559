"""A metric.    analysis: {metrics: {questions: "questions_asked.py:QuestionsAsked"}}"""

from siminter import Metric


class QuestionsAsked(Metric):
    """The share of a CRS's turns in which it asks something."""

    unit = "share"

    def measure(self, conversations):
        turns = [turn for one in conversations for turn in one.turns if turn.speaker == "crs"]
        if not turns:
            return None
        return sum("?" in turn.text for turn in turns) / len(turns)
