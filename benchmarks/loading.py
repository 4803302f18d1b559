"""CPU time to load data at its published sizes, from generated files.

    python benchmarks/loading.py REDIAL_FOLDER [--millions 25]

ReDial's dialogues are repeated up to the 11,348 of the whole data set. The ratings are random, in
MovieLens's format. The large catalog joins ReDial's titles in pairs.
"""

import argparse
import json
import os
import shutil
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from siminter.core.catalog import Catalog
from siminter.core.history import Item
from siminter.data.movielens import MovieLens
from siminter.data.profile import Profiler
from siminter.data.redial import ReDial
from siminter.data.users import UserOptions, select_users

rng = np.random.default_rng(0)


@contextmanager
def timed(label):
    start = time.process_time()
    yield
    print(f"{label:52} {time.process_time() - start:6.2f} s", flush=True)


def redial(source, folder):
    for name in ("movies_with_mentions.csv", "id2info.json"):
        shutil.copy(source / name, folder)
    lines = [line for path in source.glob("*.jsonl") for line in path.read_bytes().splitlines()]
    with (folder / "train_data.jsonl").open("w", encoding="utf-8") as file:
        for id, line in enumerate(islice(cycle(lines), 11_348)):
            print(json.dumps(json.loads(line) | {"conversationId": str(id)}), file=file)
    with timed("ReDial, 11,348 dialogues: load"):
        data = ReDial(ReDial.Options(path=folder)).load()
    with timed("  choose the users and make the first profile"):
        Profiler(data, 0).profile(data.histories[select_users(data, UserOptions(), 0)[0]])
    with timed("  write out every dialogue"):
        return data.catalog, [turn.text for dialogue in data.dialogues for turn in dialogue.turns]


def large_catalog(films, turns):
    pairs = rng.choice([film.title for film in films], (100_000 - len(films), 2))
    more = (Item(id=f"x{at}", title=" ".join(pair)) for at, pair in enumerate(pairs))
    catalog = Catalog([*films, *more])
    with timed("Catalog of 100,000 items: index"):
        catalog.link("")
    with timed("  link 100,000 turns"):
        for text in turns[:100_000]:
            catalog.link(text)


def movielens(folder, millions):
    films = "".join(f"{id},Film {id} (2000),Drama\n" for id in range(62_423))
    (folder / "movies.csv").write_text(f"movieId,title,genres\n{films}", encoding="utf-8")
    with (folder / "ratings.csv").open("w", encoding="utf-8") as file:
        file.write("userId,movieId,rating,timestamp\n")
        for user in range(millions * 10**6 // 160):
            items = np.sort(62_423 * rng.random(160) ** 4).astype(int)
            columns = items, rng.integers(1, 11, 160) / 2, rng.integers(8 * 10**8, 15 * 10**8, 160)
            rows = zip(*(column.tolist() for column in columns), strict=True)
            file.writelines(f"{user},{item},{grade},{when}\n" for item, grade, when in rows)
    for label in (f"MovieLens, {millions} million ratings: first load", "  each later load"):
        with timed(label):
            MovieLens(MovieLens.Options(path=folder)).load()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("redial", type=Path)
    parser.add_argument("--millions", type=int, default=25)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ["SIMINTER_CACHE"] = folder
        large_catalog(*redial(arguments.redial, Path(folder)))
        movielens(Path(folder), arguments.millions)


if __name__ == "__main__":
    main()
