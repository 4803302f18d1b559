"""Who may look at a run. Transcripts and prompts can be private, and so can the data."""

import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from siminter.core.hosts import is_loopback

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def token_for(host: str) -> str | None:
    """A new secret, if other machines can reach this address."""
    return None if is_loopback(host) else secrets.token_urlsafe(24)


def guard(token: str | None) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            url = request.url
        except ValueError:
            raise web.HTTPForbidden(text="The Host header is not an address.") from None
        # Browsers let any site open a WebSocket to any address, and say which site it was.
        if (origin := request.headers.get("Origin")) and origin.partition("://")[2] != request.host:
            raise web.HTTPForbidden(text="Another site may not read this run.")
        if token is None:
            # A site that points its own name at 127.0.0.1 still sends that name.
            if not is_loopback(url.host or ""):
                raise web.HTTPForbidden(text="Open this page as localhost or 127.0.0.1.")
            return await handler(request)
        cookie = f"siminter-{url.port}"  # cookies are shared between a host's ports
        given = request.query.get("token") or request.cookies.get(cookie, "")
        if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            raise web.HTTPForbidden(
                text="Open the address that the viewer printed, with its token."
            )
        if "token" in request.query:
            # Out of the address bar, so that a copied link or a screenshot does not carry it.
            found = web.HTTPFound("./")
            found.set_cookie(cookie, token, httponly=True, samesite="Lax")
            raise found
        return await handler(request)

    return check


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
