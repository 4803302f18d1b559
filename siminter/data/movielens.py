"""MovieLens (Harper and Konstan, 2015): star ratings of films, with no dialogues."""

import re
from pathlib import Path
from typing import Literal

from siminter.core.domain import Domain
from siminter.core.history import Item
from siminter.core.options import Operational, StudyPath
from siminter.core.titles import parse_title
from siminter.data.dataset import Dataset, Source
from siminter.data.files import Folder, content_key, download
from siminter.data.grades import Columns, Scale, item_rows, read_grades
from siminter.data.table import Table

ADDRESS = "https://files.grouplens.org/datasets/movielens/{}.zip"
COLUMNS = Columns("userId", "movieId", "rating", "timestamp")
SCALE = Scale(0.5, 5, liked=4, disliked=2.5)
NOT_GENRES = ("", "imax", "(no genres listed)")

# "Seven (a.k.a. Se7en)" and "Tin Drum, The (Blechtrommel, Die)"
_OTHER_TITLE = re.compile(r" \((?:a\.k\.a\.? )?([^()]+)\)(?= \(|$)")


def open_tables(path: Path) -> tuple[Table, Table, Table | None]:
    """The ratings, films and links. Only their headers are read, so it is quick at any size."""
    folder = Folder(path)
    return (
        Table(folder["ratings.csv"], [column for column in COLUMNS if column]),
        Table(folder["movies.csv"], ["movieId", "title", "genres"]),
        Table(links, ["movieId", "imdbId"]) if (links := folder.get("links.csv")) else None,
    )


class MovieLens(Source):
    class Options(Source.Options):
        path: Operational[StudyPath | None] = None
        """A MovieLens folder or zip. Without one, `release` is downloaded."""
        release: Literal["ml-latest-small", "ml-25m"] = "ml-latest-small"

    def load(self) -> Dataset:
        path = self.options.path or download(ADDRESS.format(self.options.release), None)
        ratings, films, links = open_tables(path)
        imdb = {
            row.text("movieId"): f"tt{row.text('imdbId').zfill(7)}"
            for row in links or ()
            if row.text("imdbId")
        }
        items, other_titles = [], {}
        for id, row in item_rows(films, "movieId"):
            title, year = parse_title(row.required("title"))
            other_titles[id] = [parse_title(other)[0] for other in _OTHER_TITLE.findall(title)]
            genres = tuple(g for g in row.text("genres").lower().split("|") if g not in NOT_GENRES)
            title = _OTHER_TITLE.sub("", title)
            items.append(Item(id=id, title=title, year=year, genres=genres, imdb=imdb.get(id)))
        key = content_key(
            [ratings.file, films.file, links.file if links else None], SCALE._asdict()
        )
        catalog, histories = read_grades(ratings, COLUMNS, SCALE, items, key, other_titles)
        credit = "MovieLens (Harper and Konstan, ACM TiiS 2015)"
        return Dataset("MovieLens", credit, key, catalog, Domain(), histories)
