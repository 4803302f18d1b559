"""How many connections the process may hold."""

import sys
from contextlib import suppress

MOST_SOCKETS = 10_000
OTHER_FILES = 128  # the store, the event loop, imports and a plug-in's own


def socket_allowance() -> int:
    """Raises the soft limit on open files as far as is needed and allowed."""
    if sys.platform == "win32":
        return MOST_SOCKETS
    import resource

    wanted = MOST_SOCKETS + OTHER_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (hard if 0 <= hard < wanted else wanted, hard)
            )
        wanted = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return max(wanted - OTHER_FILES, wanted // 2)
