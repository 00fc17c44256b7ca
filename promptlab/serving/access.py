"""Who sent a request, and so which limits it gets.

The owner is whoever reaches a private server directly. Everyone else is a stranger, and gets public mode. A client can
forge the signs of coming directly, so the owner's right to name any model also needs the token.
"""

import secrets
from dataclasses import replace
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import Scope

from promptlab.serving.limits import Limits, is_loopback

_FORWARDING_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


class Access:
    def __init__(self) -> None:
        self.direct = Limits.from_environment()
        self.strangers = Limits.from_environment(public=True)
        self.token = secrets.token_hex(24)

    def limits(self, scope: Scope, token: str = "") -> Limits:
        """`scope` is the request as the web server describes it."""
        if self.direct.public or not _is_direct(scope):
            return self.strangers
        if secrets.compare_digest(token.encode(), self.token.encode()):
            return self.direct
        return replace(self.direct, lacks_token=True)


def _is_direct(scope: Scope) -> bool:
    """Whether nothing in the request tells of a proxy, a tunnel or another site.

    A bare `proxy_pass` in nginx adds no header, and puts this server's own address into Host. It shows only in its
    HTTP/1.0, and in the Origin that a browser sends.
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
