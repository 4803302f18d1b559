"""A new role: a judge.    judges: {pressure: {type: "pushiness.py:Pushiness"}}"""

from pydantic import BaseModel, Field

from siminter import Judge, transcript

QUESTION = "Rate from 1 to 5 how hard the recommender pushes what the user has turned down."


class Pushiness(Judge):
    class Verdict(BaseModel):
        reason: str
        pushiness: int = Field(ge=1, le=5, json_schema_extra={"better": "lower"})

    async def respond(self, turns):
        return await self.llm.json(f"{QUESTION}\n{transcript(turns)}", self.Verdict)
