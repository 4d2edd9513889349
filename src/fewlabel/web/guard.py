"""Only the page that was opened by the printed link may talk to the server."""

from collections.abc import Callable
from dataclasses import dataclass, field
from secrets import compare_digest, token_urlsafe

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@dataclass(frozen=True)
class Access:
    port: int
    token: str = field(default_factory=token_urlsafe)

    @property
    def link(self) -> str:
        return f"http://{HOST}:{self.port}/?token={self.token}"

    def refusal(self, request: Request) -> str | None:
        """Another site can make a browser call this port, also under a name of its own."""
        host = request.headers.get("host")
        if host not in (f"{HOST}:{self.port}", f"localhost:{self.port}"):
            return f"This server answers only at {HOST}:{self.port}."
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "This server answers only its own page."
        if not compare_digest(request.query_params.get("token", "").encode(), self.token.encode()):
            return "This link is not the current one. Open the one that fewlabel serve printed."
        return None


def guarded(app: ASGIApp, access: Access) -> Callable:
    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = access.refusal(Request(scope))
        await (PlainTextResponse(refusal, 403) if refusal else app)(
            scope, receive, send_with_headers
        )

    return call
