from siminter.llm.model import Completion, Model, ModelOptions
from siminter.store.journal import Usage
from siminter.store.manifest import ModelInfo
from tests.crs_adapters.seating import sample, seated


class Recorder(Model):
    def __init__(self):
        super().__init__("default", ModelOptions(), None)
        self.asked = []

    def describe(self):
        return ModelInfo(name="recorder")

    async def complete(self, request):
        self.asked.append(request.messages)
        return Completion("Try something.", "stop", Usage(), 0.25)


async def test_the_model_gets_the_dialogue_and_is_timed_on_the_wire():
    async with seated("llm", model=(model := Recorder())) as talk:
        one = talk()
        await one.say("Hello")
        reply = await one.say("Another?")
    assert [m["role"] for m in model.asked[1]] == ["system", "user", "assistant", "user"]
    assert (reply.text, reply.seconds) == ("Try something.", 0.25)


async def test_a_rankers_candidates_come_last_and_only_in_the_latest_turn():
    async with seated({"type": "popularity", "suggestions": 3}) as talk:
        best = (await talk().say("Hello")).items
    spec = {"type": "llm", "ranker": "popularity", "candidates": 3}
    async with seated(spec, model=(model := Recorder())) as talk:
        one = talk()
        await one.say("Hello")
        await one.say("Another?")
    assert all(sample().catalog[item].name in model.asked[0][-1]["content"] for item in best)
    assert model.asked[1][:2] == [model.asked[0][0], {"role": "user", "content": "Hello"}]


async def test_the_rankers_settings_are_part_of_the_identity():
    specs = ["popularity", "random", {"type": "popularity", "dislikes": False}]
    identities = set()
    for ranker in specs:
        async with seated({"type": "llm", "ranker": ranker}) as talk:
            identities.add(repr(talk.shared.identity))
    assert len(identities) == len(specs)
