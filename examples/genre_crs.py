"""A CRS.    crs: {genres: {type: "genre_crs.py:GenreCRS", shortlist: 5}}"""

from siminter import CRS


class GenreCRS(CRS):
    """Suggests a popular item of a genre that the user has named."""

    needs_model = False

    class Options(CRS.Options):
        shortlist: int = 10

    async def respond(self, turns):
        said = " ".join(turn.text.lower() for turn in turns if turn.speaker == "user")
        mentioned = {item for turn in turns for item in turn.items}
        fresh = [item for item in self.catalog.items if item.id not in mentioned]
        fitting = [item for item in fresh if any(genre in said for genre in item.genres)]
        ranked = sorted(fitting or fresh, key=lambda item: -item.popularity)
        return f"How about {self.random.choice(ranked[: self.options.shortlist]).name}?"
