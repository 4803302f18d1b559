"""An address is no part of a result's key, so only the user can say what a new one means."""

from siminter.core.errors import InputError
from siminter.core.hashing import digest
from siminter.core.json import dumps, loads
from siminter.orchestrator.cast import Cast
from siminter.store.reader import read_meta
from siminter.store.writer import Writer


def _current(cast: Cast) -> dict[str, tuple[str, str]]:
    """Each address and whose it is, under a name that changes when the system is renamed."""
    found = {}
    for member in cast.members:
        if address := member.casting.shared.address:
            found[member.key] = (_storable(address), f"'{member.label}'")
        info = cast.infos[member.model.label] if member.model else None
        if member.model and info and info.address and not info.fake:
            found[f"{member.key} model"] = (info.address, f"the model '{member.model.label}'")
    return found


def _storable(address: str) -> str:
    """A query may hold a secret, so only a change of it shows."""
    page, _, query = address.partition("?")
    return f"{page} (query {digest(query)[:6]})" if query else page


def _stored(writer: Writer) -> dict[str, str]:
    return dict(loads(read_meta(writer.db, "addresses") or "{}"))


def check_addresses(cast: Cast, writer: Writer) -> None:
    stored = _stored(writer)
    for name, (address, whose) in _current(cast).items():
        if stored.get(name, address) != address:
            raise InputError(
                f"The address of {whose} has changed from {stored[name]} to {address}. If the same "
                "system answers there, add --same-system. If another does, give it a new "
                "`version:` in the study, and its work will be done afresh."
            )


def keep_addresses(cast: Cast, writer: Writer) -> None:
    current = {name: address for name, (address, _) in _current(cast).items()}
    writer.put("addresses", dumps(_stored(writer) | current))
