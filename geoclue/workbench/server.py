"""Serves the workbench to this machine's own browser, and to nobody who lacks its address."""

import json
import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from geoclue.errors import GeoclueError, PhotoError, UsageError
from geoclue.locator import Locator
from geoclue.photos.files import InMemory
from geoclue.photos.finding import find_photos
from geoclue.reports.layout import plain
from geoclue.workbench.bench import MOST_FILE_BYTES, MOST_PHOTOS, Bench
from geoclue.workbench.views import Views

_LOOPBACK, _MOST_REQUEST_BYTES = "127.0.0.1", 2_000_000
_HEADERS = {
    "Cache-Control": "no-store",  # Or the browser would keep photos on its disk.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "frame-ancestors 'none'",
}


class Workbench:
    """Takes its port at once. `options` are those of the command line that gave this locator."""

    def __init__(
        self, locator: Locator, paths: Sequence[str], port: int = 0, options: Sequence[str] = ()
    ) -> None:
        if len(files := find_photos(paths)) > MOST_PHOTOS:
            raise UsageError(
                f"The workbench holds {MOST_PHOTOS:,} photos, and these are {len(files):,}. Name a "
                "part of them, or use geoclue predict --report."
            )
        self._bench = Bench(locator, options)
        for file in files:
            self._bench.add([file])
        self._views = Views(self._bench, paths)
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise UsageError(
                f"Port {port} cannot be used; leave --port out to get a free one."
            ) from error
        self._hosts = [
            f"{name}:{self._socket.getsockname()[1]}" for name in (_LOOPBACK, "localhost")
        ]
        self._token, self._ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self.address = f"http://{self._hosts[0]}/{self._token}/"
        self.address_for_once = f"http://{self._hosts[0]}/{self._ticket}/"
        """For starting a browser, whose command line other accounts can read."""
        app = Starlette(routes=[Route("/{path:path}", self._respond, methods=["GET", "POST"])])
        settings = uvicorn.Config(
            app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=2
        )
        self._server = uvicorn.Server(settings)

    def load(self) -> None:
        """All that the first answer would wait for."""
        self._bench.warm_up()
        self._views.suggest("a", only_places=False)

    def run(self) -> None:
        """Until Ctrl-C, or `stop`."""
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    async def _respond(self, request: Request) -> Response:
        try:
            response = await self._route(request)
        except GeoclueError as error:
            said = {"error": plain(str(error)), "is_of_file": isinstance(error, PhotoError)}
            response = _json(said, 400)
        except ClientDisconnect:
            response = Response(status_code=400)
        response.headers.update(_HEADERS)
        return response

    async def _route(self, request: Request) -> Response:
        # Another site can point a name of its own at this machine, or post to it from a page.
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host not in self._hosts or origin not in (None, f"http://{host}"):
            return PlainTextResponse("Only the workbench's own page may use it.", 403)
        token, slash, name = request.path_params["path"].partition("/")
        is_ticket = bool(self._ticket) and _same(token, self._ticket)
        if not (is_ticket or _same(token, self._token)):
            return PlainTextResponse("Open the whole address that geoclue serve printed.", 403)
        if is_ticket or not slash:
            self._ticket = "" if is_ticket else self._ticket
            return RedirectResponse(f"/{self._token}/", 303)
        if request.method == "GET" and not name:
            return HTMLResponse(await run_in_threadpool(self._views.page))
        if request.method == "POST" and name == "upload":
            own = PurePath(request.query_params.get("name", "")).name[:200] or "photo"
            file = InMemory(own, await _body(request, MOST_FILE_BYTES))
            return _json({"id": self._bench.add([file]), "name": own})
        if request.method == "POST" and name in vars(Views) and not name.startswith("_"):
            body = await _body(request, _MOST_REQUEST_BYTES)
            return _json(await run_in_threadpool(_call, getattr(self._views, name), body))
        return PlainTextResponse("There is nothing here.", 404)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value), status, media_type="application/json")


def _call(view: Callable[..., Any], body: bytes) -> Any:
    try:
        return view(**json.loads(body))
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError) as error:
        raise UsageError(f"That request could not be answered ({error!r}).") from error


async def _body(request: Request, most: int) -> bytes:
    """In memory. A form's parser would put a large file on the disk."""
    body, stated = bytearray(), int(request.headers.get("content-length", 0))
    if stated <= most:
        async for piece in request.stream():
            body += piece
            if len(body) > most:
                break
    if max(stated, len(body)) > most:
        raise PhotoError(f"That is over the limit of {most // 10**6} MB.")
    return bytes(body)
