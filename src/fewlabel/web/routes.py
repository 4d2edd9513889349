"""The server's addresses. Each gives one of the page's files, or calls a `Sitting`'s method."""

from collections.abc import Awaitable, Callable
from hashlib import sha256
from inspect import signature
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

import msgspec
from jinja2 import Environment
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from fewlabel.errors import InputError, explain
from fewlabel.files import files_in
from fewlabel.run.job import login
from fewlabel.run.sitting.sitting import Sitting
from fewlabel.web.gallery import Gallery
from fewlabel.web.guard import Access

_PAGE = Path(__file__).with_name("page")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self' 'nonce-{}'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'"
)
type Endpoint = Callable[[Request], Awaitable[Response]]


def make_app(sitting: Sitting, access: Access, source: str, target: str) -> Starlette:
    own = {f.as_posix(): (_PAGE / f).read_bytes() for f in files_in(_PAGE) if f.suffix in _TYPES}
    template = Environment(autoescape=True).from_string((_PAGE / "index.html").read_text("utf-8"))

    def page(_: Request) -> Response:
        nonce, query = token_urlsafe(), f"?token={access.token}"
        html = template.render(
            source=source,
            target=target,
            person=login(),
            run=sha256(bytes(sitting.run.folder.resolve())).hexdigest(),
            query=query,
            nonce=nonce,
            modules={f"./{name}": f"./{name}{query}" for name in own if name.endswith(".js")},
        )
        return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY.format(nonce)})

    def report(_: Request) -> Response:
        return HTMLResponse(outputs.report().read_bytes())

    def download(_: Request) -> Response:
        file = outputs.output()
        return FileResponse(file, filename=f"{Path(source).stem}.{file.name}")

    def picture(request: Request) -> Response:
        data = gallery.jpeg(request.query_params.get("name", ""))
        # The page asks for the next rows' pictures ahead of their turn.
        headers = {"Cache-Control": "private, max-age=600"}
        return Response(data, 200, headers, "image/jpeg") if data else Response(status_code=404)

    gallery, outputs = Gallery(), sitting.outputs
    calls: list[Callable[..., Any]] = [
        *(sitting.turn, sitting.answer, sitting.answered, sitting.retry, sitting.leave),
        *(outputs.browse, outputs.reasons, outputs.prepare, outputs.relabel),
        *(outputs.plan, outputs.draw, outputs.certify, outputs.certificate),
    ]
    routes = [
        Route("/", page),
        Route("/report", report),
        Route("/download", download),
        Route("/picture", picture),
        *(
            Route(f"/{name}", Response(data, media_type=_TYPES[Path(name).suffix]))
            for name, data in own.items()
        ),
        *(Route(f"/{call.__name__}", _calling(call, gallery), methods=["POST"]) for call in calls),
    ]
    mistakes = InputError, OSError, MemoryError, msgspec.DecodeError
    return Starlette(routes=routes, exception_handlers=dict.fromkeys([*mistakes, 500], _explained))


def _calling(method: Callable[..., Any], gallery: Gallery) -> Endpoint:
    """The request's body holds the method's arguments by name, and their types are checked."""
    fields = [(name, each.annotation) for name, each in signature(method).parameters.items()]
    arguments = msgspec.defstruct("Arguments", fields)

    async def call(request: Request) -> Response:
        given = msgspec.structs.asdict(msgspec.json.decode(await request.body(), type=arguments))
        result = await run_in_threadpool(method, **given)
        return Response(
            msgspec.json.encode(result, enc_hook=gallery.name), media_type="application/json"
        )

    return call


def _explained(_: Request, error: Exception) -> Response:
    is_mistake = isinstance(error, InputError | msgspec.DecodeError)
    return PlainTextResponse(explain(error), 400 if is_mistake else 500)
