"""The service's addresses, who may use them, and how a refusal looks."""

import hashlib
import hmac
import sqlite3
from typing import Annotated, Any

import pydantic
import pydantic_core
from fastapi import APIRouter, BackgroundTasks, Depends, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from npbench.arguments import texts
from npbench.errors import UsageError
from npbench.report.privacy import Veil
from npbench.results.store.database import Store
from npbench.share import client, outgoing
from npbench.share.options import ServeOptions
from npbench.share.service import catalog, intake, schemas
from npbench.share.service.answers import Answers, paged
from npbench.version import VERSION

_SMALL_BYTES = 10_000_000  # for a body that is no upload
_EMPTY = (
    b'<!doctype html><html lang="en"><title>npbench</title>'
    b"<p>There are no results yet. <code>npbench push</code> sends some.</p></html>"
)
# The header `Refresh` would only scroll once the address has a #, where the page keeps its view.
_RELOAD = b"<script>setTimeout(() => location.reload(), %d)</script>"
_LONGEST_WAIT_S = 2**31 // 1000  # A browser's timer overflows past this, and fires at once.
_RUNS = pydantic.TypeAdapter(dict[str, str])


def create(options: ServeOptions, store: Store, token: str) -> FastAPI:
    """Without a `token`, nothing can be written."""
    names = {name.lower() for name in texts(options.names)}

    async def check_host(request: Request) -> None:
        """Otherwise any web page could read a server on loopback, by pointing a name of its own at it."""
        asked = request.url.hostname or ""
        if client.is_loopback(options.host) and not (client.is_loopback(asked) or asked in names):
            raise HTTPException(
                421, f"the server does not go by the name {asked}; start it with --name {asked}"
            )

    app = FastAPI(
        title="npbench",
        version=VERSION,
        description="A team's results. Anyone who can reach the server may read them; writing takes its token.",
        # Both viewers would load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(check_host)],
        responses={"default": {"model": schemas.Problem, "description": "A refusal"}},
    )
    answers = Answers(options, store)
    answers.prepare()
    for routes in (
        _results(answers),
        _writing(answers, token, int(options.max_upload * 1e6)),
        _suites(answers),
    ):
        app.include_router(routes)

    def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return _json({"error": error.detail}, error.status_code, error.headers)
        if isinstance(error, RequestValidationError | pydantic.ValidationError):
            return _json({"error": intake.described(error.errors()[0])}, 422)
        if isinstance(error, intake.Rejected):
            return _json({"error": f"nothing was stored: {str(error)[:400]}"}, 422)
        message = str(error).replace(f"{answers.db}:", "the server's database")
        at_fault = isinstance(error.__context__, sqlite3.Error) or not answers.db.exists()
        return _json({"error": Veil().text(message)}, 503 if at_fault else 404)

    for kind in (
        HTTPException,
        RequestValidationError,
        pydantic.ValidationError,
        intake.Rejected,
        UsageError,
    ):
        app.add_exception_handler(kind, refuse)
    return app


def _results(answers: Answers) -> APIRouter:
    routes = APIRouter(tags=["results"])

    @routes.get("/", response_class=HTMLResponse)
    def scoreboard(asked: Annotated[schemas.Scoreboard, Query()], request: Request) -> Response:
        """The page of `npbench report`, of the database as it is now."""
        page = answers.scoreboard(asked)
        tag = f'"{hashlib.sha256(page or _EMPTY).hexdigest()[:20]}"'
        headers = {"ETag": tag, "Cache-Control": "no-cache"}
        again = b""
        if seconds := asked.refresh or (5 if page is None else 0):
            again = _RELOAD % (1000 * min(seconds, _LONGEST_WAIT_S))
        elif request.headers.get("If-None-Match") == tag:
            return Response(status_code=304, headers=headers)
        return HTMLResponse((page or _EMPTY) + again, headers=headers)

    @routes.get("/api/cells", response_model=schemas.CellPage)
    def cells(asked: Annotated[schemas.Cells, Query()]) -> Response:
        """The latest cells, or those of one run, as `npbench results --json` has them."""
        return _json(answers.cells(asked))

    @routes.get("/api/history", response_model=schemas.Page[dict[str, Any]])
    def history(asked: Annotated[schemas.History, Query()]) -> Response:
        """Series with their points, steps and open regressions, as `npbench history --json` has them."""
        return _json(answers.history(asked))

    @routes.get("/api/comparison", response_model=schemas.Comparison)
    def comparison(asked: Annotated[schemas.Sides, Query()]) -> Response:
        """What got slower or faster between two runs, as `npbench compare --json` has it."""
        return _json(answers.comparison(asked))

    @routes.get("/api/runs", response_model=schemas.Page[dict[str, Any]])
    def runs(asked: Annotated[schemas.Search, Query()]) -> Response:
        """The newest first. A search looks in the id, label, date, machine and commit."""
        return _json(answers.runs(asked))

    @routes.get("/api/runs/{run:path}", response_model=dict[str, Any])
    def run(run: str) -> Response:
        """A run with its hardware, environment and plan, by its id, its label or `last`."""
        return _json(answers.run(run))

    @routes.post(
        "/api/base", response_model=schemas.Upload, openapi_extra=_body(schemas.Base.model_json_schema())
    )
    async def base(request: Request) -> Response:
        """The stored rows, without samples, that `npbench compare URL` takes as its base. This changes nothing."""
        asked = schemas.Base.model_validate_json(await _read(request, _SMALL_BYTES))
        return _json(await run_in_threadpool(answers.base, asked))

    return routes


def _suites(answers: Answers) -> APIRouter:
    routes = APIRouter(tags=["suites"])

    def add(kind: str) -> None:
        @routes.get(f"/api/{kind}", response_model=schemas.Page[dict[str, Any]], name=kind)
        def search(asked: Annotated[schemas.Search, Query()]) -> Response:
            """Those of the server's suites, as `npbench list --json` has them."""
            return _json(answers.published(paged(catalog.search(kind, asked.search, answers.suites), asked)))

        @routes.get(f"/api/{kind}/{{name}}", response_model=dict[str, Any], name=kind.removesuffix("s"))
        def show(name: str) -> Response:
            """Its descriptor, files and origin, as `npbench show --json` has them."""
            return _json(answers.published(catalog.describe(kind, name, answers.suites)))

    for kind in catalog.KINDS:
        add(kind)
    return routes


def _writing(answers: Answers, token: str, max_bytes: int) -> APIRouter:
    """These routes read their bodies themselves, so that the token and the size are checked first."""

    async def check_token(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if not token:
            raise HTTPException(
                403, f"this server only reads; start it with {client.TOKEN} set to let it write"
            )
        if given is None or not hmac.compare_digest(given.credentials.encode(), token.encode()):
            raise HTTPException(401, "the token is missing or wrong", {"WWW-Authenticate": "Bearer"})

    routes, uploads = (
        APIRouter(tags=["pushing"], dependencies=[Depends(check_token)]),
        intake.Intake(answers.db),
    )

    def lacked(held: dict[str, str]) -> list[str]:
        with Store(answers.db) as store:
            ours = outgoing.fingerprints(store, list(held))
        return [run for run in held if held[run] != ours.get(run)]

    @routes.post("/api/lacking", response_model=schemas.Lacking, openapi_extra=_body(_RUNS.json_schema()))
    async def lacking(request: Request) -> Response:
        """Given a digest of each run's trials, the runs of which the server has none or others."""
        held = _RUNS.validate_json(await _read(request, _SMALL_BYTES))
        return _json({"runs": await run_in_threadpool(lacked, held), "max_bytes": max_bytes})

    @routes.post(
        "/api/runs",
        response_model=schemas.Added,
        openapi_extra=_body({"$ref": "#/components/schemas/Upload"}),
    )
    async def push(request: Request, afterwards: BackgroundTasks) -> Response:
        """Store whole runs in one transaction, and count what was new. A row that is there stays as it is."""
        added = await run_in_threadpool(uploads.take, await _read(request, max_bytes))
        afterwards.add_task(answers.prepare)
        return _json(added)

    return routes


async def _read(request: Request, limit: int) -> bytearray:
    refusal = HTTPException(413, f"the body is over the limit of {limit / 1e6:g} MB", {"Connection": "close"})
    if int(request.headers.get("Content-Length", 0)) > limit:
        raise refusal
    body = bytearray()
    try:
        async for part in request.stream():
            body += part
            if len(body) > limit:  # One that comes in chunks states no length.
                raise refusal
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut off") from None
    return body


def _body(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def _json(value: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(pydantic_core.to_json(value, inf_nan_mode="null"), status, headers, "application/json")
