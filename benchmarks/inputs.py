"""Large inputs in the published formats, generated from a copy of ReDial."""

import csv
import json
import shutil
import sys
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from tests.evaluation.runs import random_run

TRAINING, SEEKERS = 10_006, 950  # of the whole ReDial, which also has 1,342 test dialogues
GENRES = "Action Adventure Comedy Crime Drama Fantasy Horror Romance Thriller War".split()  # noqa: SIM905


def titles(source, count):
    """Made-up titles with years: the start of one of ReDial's, and the end of another."""
    rng = np.random.default_rng(0)
    with (source / "movies_with_mentions.csv").open(encoding="utf-8") as file:
        real = [row["movieName"].split(" (")[0].split() for row in csv.DictReader(file)]
    pairs = rng.integers(len(real), size=(count, 2))
    return [f"{' '.join(real[a][:2] + real[b][-2:])} ({1940 + (a + b) % 80})" for a, b in pairs]


def redial(source, folder, items=0):
    """Fills up the training set with altered copies, most of them under new seekers' ids.

    With `items`, it fills up the catalog too.
    """
    for name in ("movies_with_mentions.csv", "id2info.json", "test_data.jsonl"):
        shutil.copyfile(source / name, folder / name)
    lines = (source / "train_data.jsonl").read_bytes().splitlines()
    every = lines + (source / "test_data.jsonl").read_bytes().splitlines()
    seekers = {json.loads(line)["initiatorWorkerId"] for line in every}
    with (folder / "train_data.jsonl").open("w", encoding="utf-8") as file:
        for number, line in enumerate(islice(cycle(lines), TRAINING)):
            record = json.loads(line)
            if lap := number // len(lines):
                old = record["initiatorWorkerId"]
                new = old + lap * 10**4
                seekers |= {new} if len(seekers) < SEEKERS else set()
                new = new if new in seekers else old
                record |= {"conversationId": str(10**6 + number), "initiatorWorkerId": new}
                for message in record["messages"]:
                    message["text"] += " ." * lap  # so that no cache knows it
                    if message["senderWorkerId"] == old:
                        message["senderWorkerId"] = new
            print(json.dumps(record), file=file)
    films = folder / "movies_with_mentions.csv"
    more = titles(source, max(0, items + 1 - len(films.read_bytes().splitlines())))
    with films.open("a", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows((10**6 + at, title, 0) for at, title in enumerate(more))


def movielens(source, folder, millions=25, items=62_423):
    """Random grades in MovieLens's format. By default, of the size of ml-25m."""
    rng = np.random.default_rng(0)
    with (folder / "movies.csv").open("w", encoding="utf-8", newline="") as file:
        rows = (
            (id, title, "|".join({GENRES[at]: None for at in rng.integers(len(GENRES), size=2)}))
            for id, title in enumerate(titles(source, items))
        )
        csv.writer(file).writerows([("movieId", "title", "genres"), *rows])
    with (folder / "ratings.csv").open("w", encoding="utf-8") as file:
        file.write("userId,movieId,rating,timestamp\n")
        for user in range(millions * 10**6 // 160):
            rated = np.sort(items * rng.random(160) ** 4).astype(int)
            columns = rated, rng.integers(1, 11, 160) / 2, rng.integers(8 * 10**8, 15 * 10**8, 160)
            rows = zip(*(column.tolist() for column in columns), strict=True)
            file.writelines(f"{user},{item},{grade},{when}\n" for item, grade, when in rows)


def generate(source, work):
    cells = [f"c{n}" for n in range(4)], [f"crs{n}" for n in range(5)]
    for name, make in {
        "redial": partial(redial, source),
        "catalog": partial(redial, source, items=100_000),
        "ratings": partial(movielens, source),
        "stored-small": partial(random_run, users=12, conditions=["a", "b"], systems=["crs"]),
        "stored-large": partial(random_run, users=1250, conditions=cells[0], systems=cells[1]),
    }.items():
        if not (work / name).exists():
            shutil.rmtree(draft := work / "draft", ignore_errors=True)
            draft.mkdir()
            make(draft)
            draft.rename(work / name)


if __name__ == "__main__":
    generate(*map(Path, sys.argv[1:]))
