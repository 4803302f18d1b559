import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from siminter.store.journal import Journal, Usage, read_calls
from siminter.store.writer import Writer

texts = st.lists(st.sampled_from(["", "a", "b\r", "0", "é☃", '"q"']), max_size=4).map("\n".join)
roles = st.sampled_from(["system", "user", "assistant"])
messages = st.fixed_dictionaries({"role": roles, "content": texts}) | st.just(
    {"role": "tool", "tool_call_id": "1", "content": "a"}
)


@given(st.lists(st.lists(messages, max_size=4), max_size=6), st.integers(0, 6))
def test_every_prompt_reads_back_exactly_across_a_resume(prompts, stop):
    with tempfile.TemporaryDirectory() as folder, Writer(Path(folder)) as writer:
        for some in (prompts[:stop], prompts[stop:]):
            journal = Journal(writer, 1, resumed=True)
            for prompt in some:
                journal.record(journal.key(prompt), "", "role", "model", prompt, "ok", Usage(), 0)
            writer.commit()
        assert [call.messages for call in read_calls(writer.db, 1)] == prompts


def test_only_good_replies_are_replayed_and_all_are_paid_for(tmp_path):
    with Writer(tmp_path) as writer:
        journal = Journal(writer, 1)
        first, second = journal.key("same"), journal.key("same")
        journal.record(first, "", "role", "model", [], "good", Usage(10, 4, 2, 0.5), 1.5)
        journal.record(second, "", "role", "model", [], "bad", Usage(10, 0, 3, 0.25), 1, "cut off")
        writer.commit()
        again = Journal(writer, 1, resumed=True)
        assert [again.recall(again.key("same")) for _ in range(2)] == [("good", 1.5), None]
        assert writer.db.execute("SELECT * FROM usage").fetchone()[4:] == (2, 20, 4, 5, 0.75)
