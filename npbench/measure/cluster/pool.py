"""A cluster's Dask workers as they come and go, with one task at a time on each host."""

import pickle
import queue
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from npbench.errors import UsageError, one_line
from npbench.measure import machine_faults
from npbench.measure.cluster import remote, source_archive
from npbench.measure.cluster.sites import Site
from npbench.measure.work import Work

_ROLL_CALL_S = 1.0

Place = tuple[str, str]  # a host, and a digest of a worker's interpreter, cores and variables


class Lost(Exception):
    """The worker that had a task has died, or its result cannot be fetched."""


@dataclass
class _Flight:
    future: Any
    address: str
    place: Place
    ticket: Any  # None for a survey
    result: Future[bytes] = field(default_factory=Future)  # once it has arrived here


class Pool:
    def __init__(self, client: Any, work: Work, machine_name: str | None) -> None:
        self.client, self.work, self.machine_name = client, work, machine_name
        self.digest, self._archive = source_archive.write(work)
        self.sites: dict[Place, Site] = {}  # also those whose workers have gone
        self.refused: dict[str, str] = {}  # why a worker is not used, by its address
        self.mismatches: dict[str, None] = {}  # a note for each host whose versions differ from ours
        self._workers: dict[str, Place] = {}
        self._has_archive: dict[Place, bool] = {}
        self._flights: dict[str, _Flight] = {}  # by host
        self._landed: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._called = -_ROLL_CALL_S
        self._versions = remote.versions()

    @property
    def busy(self) -> bool:
        return bool(self._flights)

    def living(self) -> list[Site]:
        return [self.sites[place] for place in dict.fromkeys(self._workers.values()) if place in self.sites]

    def idle(self) -> Iterator[Site]:
        """The sites whose hosts are free at the moment when each is reached."""
        return (site for site in self.living() if site.host not in self._flights)

    def send(self, site: Site, ticket: Any, function: Callable[..., Any], *arguments: Any) -> None:
        address = next(address for address, place in self._workers.items() if self.sites.get(place) is site)
        self._submit(address, ticket, function, arguments)

    def wait(self) -> Iterator[tuple[Site, Any, Any]]:
        """Within a second: the site, ticket and result, `Fault` or `Lost` of each task that has ended."""
        if self._flights:
            try:
                self._landed.get(timeout=_ROLL_CALL_S)
            except queue.Empty:
                pass
        elif self._called > 0:
            time.sleep(_ROLL_CALL_S / 10)
        if time.monotonic() - self._called >= _ROLL_CALL_S:
            self._roll_call()
        for host, flight in list(self._flights.items()):
            if flight.result.done() or flight.address not in self._workers:
                result = self._result(self._flights.pop(host))
                if flight.ticket is not None:
                    yield self.sites[flight.place], flight.ticket, result
                elif reason := _why_unfit(result):
                    self._refuse(flight.address, reason)
                else:
                    self._admit(flight.place, result)
        for address, place in self._workers.items():
            if place not in self.sites and place[0] not in self._flights:
                archive = None if self._has_archive[place] else self._archive
                asked = (self.work.settings, self.work.frameworks, self.work.subjects, self.digest, archive)
                self._submit(address, None, remote.survey, asked)

    def leave_out(self, site: Site, reason: str) -> None:
        for address, place in list(self._workers.items()):
            if self.sites.get(place) is site:
                self._refuse(address, reason)

    def cancel(self) -> None:
        for flight in self._flights.values():
            flight.future.release()
        self._flights.clear()

    def _submit(
        self, address: str, ticket: Any, function: Callable[..., Any], arguments: tuple[Any, ...]
    ) -> None:
        message, key = pickle.dumps((function, arguments)), f"npbench-{uuid.uuid4().hex}"
        future = self._ask(self.client.submit, remote.call, message, key=key, workers=[address], pure=False)
        flight = _Flight(future, address, self._workers[address], ticket)
        self._flights[flight.place[0]] = flight
        threading.Thread(target=self._fetch, args=[flight], daemon=True).start()

    def _fetch(self, flight: _Flight) -> None:
        """However long the result takes to arrive. The roll call alone says whether its worker has died."""
        try:
            flight.result.set_result(flight.future.result())
        except BaseException as error:  # Cancelling is no `Exception` to asyncio.
            flight.result.set_exception(Lost(one_line(error)))
        self._landed.put(flight)

    def _result(self, flight: _Flight) -> Any:
        try:
            return pickle.loads(flight.result.result()) if flight.result.done() else Lost("it has gone")
        except Lost as lost:
            self._roll_call()  # If it is the scheduler that has gone, no worker is to blame.
            return lost
        except Exception as error:
            return remote.Fault(f"its answer cannot be read here: {one_line(error)}")
        finally:
            flight.future.release()  # Or Dask would keep it waiting for a worker at that address.

    def _roll_call(self) -> None:
        present = self._ask(self.client.nthreads)
        self._workers = {address: place for address, place in self._workers.items() if address in present}
        if new := [
            address for address in present if address not in self._workers and address not in self.refused
        ]:
            answers = self._ask(self.client.run, remote.identify, self.digest, workers=new, on_error="return")
            for address, answer in answers.items():
                if isinstance(answer, Exception):
                    self._refuse(address, f"it cannot run npbench {remote.BUILD}: {one_line(answer)}")
                elif answer["build"] != remote.BUILD:
                    self._refuse(address, f"it has npbench {answer['build']}, and this is {remote.BUILD}")
                else:
                    self._workers[address] = place = answer["host"], answer["setting"]
                    self._has_archive[place] = answer["has_archive"]
                    self._compare_versions(answer["host"], answer["versions"])
        self._called = time.monotonic()

    def _compare_versions(self, host: str, theirs: dict[str, str | None]) -> None:
        """Dask tells a client only of the workers that were there before it."""
        if differing := [
            f"{name} {theirs.get(name) or 'missing'} (here {ours or 'missing'})"
            for name, ours in self._versions.items()
            if theirs.get(name) != ours
        ]:
            self.mismatches[f"{host} has {', '.join(differing)}; Dask may fail unless the versions match"] = (
                None
            )

    def _admit(self, place: Place, site: Site) -> None:
        if self.machine_name is not None:
            site.hardware["name"] = self.machine_name
            kind = site.hardware | {"os": ""}
            if any(other.hardware | {"os": ""} != kind for other in self.sites.values()):
                raise UsageError("--machine would give different kinds of machine one name; leave it out")
            site.described["machine"] = self.machine_name
        self.sites[place] = site

    def _refuse(self, address: str, reason: str) -> None:
        self.refused[address] = reason
        self._workers.pop(address, None)

    def _ask(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            if self.client.status != "running":
                raise OSError("the connection is closed")
            return method(*arguments, **options)
        except OSError as error:
            raise UsageError(
                f"lost the Dask scheduler ({one_line(error, 120)}); what has finished is stored, "
                "and --resume completes the run"
            ) from None


def _why_unfit(survey: Site | remote.Fault | Lost) -> str | None:
    if isinstance(survey, Lost):
        return f"it died while it was probed ({survey})"
    if isinstance(survey, remote.Fault):
        return survey.reason
    probes = (column.probe for column in survey.columns)
    return next(
        (one.reason for one in probes if machine_faults.of_machine(one.status, one.reason, one.output)), None
    )
