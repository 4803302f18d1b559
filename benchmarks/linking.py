"""Title linking against the films that ReDial's workers tagged in their own messages.

    python benchmarks/linking.py FOLDER [--split train]

The linker's weights were set on the training split; the test split is for reporting. A title that
a worker typed without tagging it counts against precision, even if it is linked correctly.
"""

import argparse
import time
from collections import Counter

from siminter.core.catalog import Catalog
from siminter.data.redial import ReDial


def without_years(turn, catalog):
    text = turn.text
    for id in turn.items:
        text = text.replace(catalog[id].name, catalog[id].title)
    return text


FORMS = {
    "as written": lambda turn, catalog: turn.text,
    "without years": without_years,
    "lower case, without years": lambda turn, catalog: without_years(turn, catalog).lower(),
}


def load(folder, split):
    """A split's turns, and a catalog that knows only the training split's popularity."""
    data = ReDial(ReDial.Options(path=folder)).load()
    train = (dialogue for dialogue in data.dialogues if dialogue.split == "train")
    counts = Counter(id for d in train for id in {id for turn in d.turns for id in turn.items})
    catalog = Catalog(i.model_copy(update={"popularity": counts[i.id]}) for i in data.catalog)
    return [turn for d in data.dialogues if d.split == split for turn in d.turns], catalog


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--split", choices=["train", "test"], default="test")
    arguments = parser.parse_args()
    turns, catalog = load(arguments.folder, arguments.split)
    start = time.process_time()
    catalog.link("")
    print(f"Index of {len(catalog):,} films: {time.process_time() - start:.2f} s of CPU")
    tagged = sum(len(turn.items) for turn in turns)
    print(f"{len(turns):,} turns, {tagged:,} tagged films")
    print(f"{'':26} precision  recall     F1  us a turn")
    for name, write in FORMS.items():
        texts = [write(turn, catalog) for turn in turns]
        start = time.process_time()
        links = [catalog.link(text) for text in texts]
        micros = (time.process_time() - start) / len(turns) * 1e6
        right = sum(len({*ids} & {*turn.items}) for ids, turn in zip(links, turns, strict=True))
        found = sum(map(len, links))
        scores = (right / found, right / tagged, 2 * right / (found + tagged))
        print(f"{name:26} {scores[0]:9.3f} {scores[1]:7.3f} {scores[2]:6.3f} {micros:10.1f}")


if __name__ == "__main__":
    main()
