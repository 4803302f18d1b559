"""An extra speaker.    speakers: {companion: {type: "companion.py:Companion", dislikes: war}}"""

from siminter import Speaker


class Companion(Speaker):
    """Chooses along with the user, and speaks up against one genre."""

    class Options(Speaker.Options):
        dislikes: str = "horror"

    async def respond(self, turns):
        offered = [self.catalog[item] for item in turns[-1].items]
        unwanted = [item for item in offered if self.options.dislikes in item.genres]
        if not unwanted:
            return None
        return await self.llm.text(
            f"You are choosing a {self.domain.item} with a friend, and you cannot stand "
            f"{self.options.dislikes}. In one sentence, object to {unwanted[0].name}."
        )
