"""Deciding who sent a request, and which limits apply to it.

The owner is whoever reaches a private server directly. Everyone else is a stranger, and gets public mode. A client can
forge the signs of coming directly, so the owner's rights to train and to name any model also need the token. A
notebook's user may have no direct way in, so there the token alone identifies the owner. Notebooks save output, so the
output holds a ticket, which the browser exchanges for the token once.
"""

import secrets
import time
from dataclasses import replace
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import Scope

from promptlab.serving.limits import Limits, is_loopback

_FORWARDING_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")
_TOKEN_HEADER = "x-promptlab-token"
TICKET_SECONDS = 60


class Access:
    def __init__(self, *, in_notebook: bool = False) -> None:
        self.direct = Limits.from_environment()
        self.strangers = Limits.from_environment(public=True)
        self.token = secrets.token_hex(24)
        self.server_id = secrets.token_hex(8)  # not secret: it distinguishes servers that use the same port
        self.in_notebook = in_notebook
        self._ticket_deadlines: dict[str, float] = {}

    def issue_ticket(self) -> str:
        """Return a secret that can be exchanged for the token once, within TICKET_SECONDS."""
        ticket = secrets.token_hex(24)
        self._ticket_deadlines[ticket] = time.monotonic() + TICKET_SECONDS
        return ticket

    def redeem_ticket(self, ticket: str) -> bool:
        """Use up the ticket, and return whether it was valid."""
        return time.monotonic() < self._ticket_deadlines.pop(ticket, 0)

    def limits(self, scope: Scope) -> Limits:
        """Return the limits for a request, given its ASGI scope."""
        if self.direct.public:
            return self.strangers
        has_token = secrets.compare_digest(Headers(scope=scope).get(_TOKEN_HEADER, "").encode(), self.token.encode())
        if _is_direct(scope):
            return self.direct if has_token else replace(self.direct, lacks_token=True)
        return self.direct if has_token and self.in_notebook else self.strangers


def _is_direct(scope: Scope) -> bool:
    """Return True if the request shows no sign of a proxy, a tunnel or another site.

    A bare `proxy_pass` in nginx adds no header, and puts this server's own address into Host. Its only signs are
    HTTP/1.0 and the Origin that a browser sends.
    """
    headers = Headers(scope=scope)
    if scope["http_version"] == "1.0" or any(name.startswith(_FORWARDING_HEADERS) for name in headers):
        return False
    address = f"{scope['scheme']}://{headers.get('host', '')}"
    try:
        host = urlsplit(address)
        is_own_address = is_loopback(host.hostname or "") and (host.port or 80) == scope["server"][1]
    except ValueError:
        return False
    return is_own_address and headers.get("origin", address) == address
