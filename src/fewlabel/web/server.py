"""Listen on this computer alone, and serve a run's page until someone stops it."""

import socket
import zlib
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn

from fewlabel.errors import InputError
from fewlabel.run.job import Run
from fewlabel.run.sitting.sitting import Sitting
from fewlabel.web.guard import HOST, Access, guarded
from fewlabel.web.routes import make_app

_PORTS = range(20_000, 30_000)


def serve(
    run: Run, source: str, target: str, port: int | None, ready: Callable[[str], None]
) -> None:
    """`ready` gets the page's link as soon as a browser can open it."""
    with _listen(run, port) as listener, closing(Sitting(run)) as sitting:
        access = Access(listener.getsockname()[1])
        app = guarded(make_app(sitting, access, source, target), access)
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=1
        )
        ready(access.link)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(run: Run, port: int | None) -> socket.socket:
    """A run keeps its port if it can, since a browser keeps unsent answers by their address."""
    if port is None:
        with suppress(OSError):
            usual = _PORTS[zlib.crc32(bytes(run.folder.resolve())) % len(_PORTS)]
            return socket.create_server((HOST, usual))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        raise InputError(
            f"Port {port} is in use, or closed to you. Pass another --port, or leave it out."
        ) from error
