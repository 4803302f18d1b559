"""A stock AutoGen agent with a tool.    crs: {concierge: {type: "autogen_crs.py:Concierge"}}"""

from autogen_agentchat.agents import AssistantAgent

from siminter import CRS, AutoGen


class Concierge(AutoGen, CRS):
    def build(self, client):
        async def search(genre: str) -> list[str]:
            """The five most popular titles of a genre."""
            found = [item for item in self.catalog.items if genre.lower() in item.genres]
            return [item.name for item in sorted(found, key=lambda item: -item.popularity)[:5]]

        return AssistantAgent(
            "concierge",
            client,
            tools=[search],
            reflect_on_tool_use=True,
            system_message="You recommend movies. Search the catalog, then suggest one title.",
        )
