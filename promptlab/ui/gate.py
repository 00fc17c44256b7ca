"""What comes before Gradio takes a request: the limits of public mode, and the path of a proxy."""

from urllib.parse import quote

from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from promptlab.serving.access import Access

_ROUND_THE_QUEUE = ("/gradio_api/run/", "/gradio_api/api/")
_FORM_BYTES = 10_000  # what an upload holds beside its file


class Gate:
    """Gradio's own settings for these would limit the owner too."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._for_uploads = RequestBodyLimitMiddleware(app, access.strangers.upload_bytes + _FORM_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (prefix := Headers(scope=scope).get("x-forwarded-prefix", "").strip("/")):
            scope["root_path"] = "/" + quote(prefix, safe="/%@")  # Gradio tells the page to send its requests there
        await self._app_for(scope)(scope, receive, send)

    def _app_for(self, scope: Scope) -> ASGIApp:
        if scope["type"] != "http" or not self._access.limits(scope).public:
            return self._app
        if any(route in scope["path"] for route in _ROUND_THE_QUEUE):
            return PlainTextResponse("This server takes calls only through its queue, at /gradio_api/call/.", 404)
        is_upload = "multipart/" in Headers(scope=scope).get("content-type", "").lower()
        return self._for_uploads if is_upload else self._app
