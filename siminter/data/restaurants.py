"""The UCI restaurant and consumer data (Vargas-Govea et al., 2011): grades from 0 to 2."""

from collections import defaultdict

from siminter.core.history import Item
from siminter.core.options import Operational, StudyPath
from siminter.data.dataset import Dataset, Source
from siminter.data.domains import DomainOptions
from siminter.data.files import Folder, content_key, download
from siminter.data.grades import Columns, Scale, item_rows, read_grades
from siminter.data.table import Table

ADDRESS = "https://archive.ics.uci.edu/static/public/232/restaurant+consumer+data.zip"
COLUMNS = Columns("userID", "placeID", "rating")
SCALE = Scale(0, 2, liked=2, disliked=0)
DOMAIN = DomainOptions(
    item="restaurant",
    verb="visit",
    verb_past="visited",
    category="cuisine",
    example_aspects=("flavor", "service", "price", "atmosphere", "portions"),
    generic_words=("place", "places"),
)
# By fact: its column in the table of places, and the files that list several values to a place.
FACTS = {
    "price": "price",
    "alcohol": "alcohol",
    "smoking": "smoking_area",
    "dress": "dress_code",
    "accessibility": "accessibility",
    "ambience": "Rambience",
    "area": "area",
}
LISTS = {
    "cuisine": ("chefmozcuisine.csv", "Rcuisine"),
    "payment": ("chefmozaccepts.csv", "Rpayment"),
    "parking": ("chefmozparking.csv", "parking_lot"),
}


class Restaurants(Source):
    class Options(Source.Options):
        path: Operational[StudyPath | None] = None
        """The data set's folder or zip. Without one, it is downloaded."""

    def load(self) -> Dataset:
        folder = Folder(self.options.path or download(ADDRESS, None))
        ratings, places = folder["rating_final.csv"], folder["geoplaces2.csv"]
        cells: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for fact, (name, column) in LISTS.items():
            for row in Table(file, ["placeID", column]) if (file := folder.get(name)) else ():
                cells[row.text("placeID")][fact].append(row.text(column))
        items = []
        for id, row in item_rows(Table(places, ["placeID", "name"], "cp1252"), "placeID"):
            stated = {fact: [row.text(column)] for fact, column in FACTS.items()} | cells[id]
            facts = {fact: known for fact, values in stated.items() if (known := _known(values))}
            genres = facts.pop("cuisine", ())
            items.append(Item(id=id, title=row.required("name"), genres=genres, facts=facts))
        lists = [folder.get(name) for name, _ in LISTS.values()]
        key = content_key([ratings, places, *lists], SCALE._asdict())
        catalog, histories = read_grades(Table(ratings, COLUMNS[:3]), COLUMNS, SCALE, items, key)
        credit = "UCI restaurant and consumer data (Vargas-Govea et al., 2011; CC BY 4.0)"
        return Dataset("UCI restaurants", credit, key, catalog, DOMAIN.build(), histories)


def _known(values: list[str]) -> tuple[str, ...]:
    return tuple({v.replace("_", " ").lower(): None for v in values if v not in ("", "?")})
