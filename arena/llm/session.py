"""The calls of one run: their journal, limits and budget, and the threads that make them."""

import math
import signal
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from arena.llm.client import Client
from arena.llm.endpoint import Endpoint
from arena.llm.failures import Paused, Stopped
from arena.llm.limits import Budget, Gate
from arena.llm.progress import Progress
from arena.llm.settings import Limits, ModelSettings
from arena.storage import Store
from models.errors import InputError, warn

Task = tuple[Client, Callable[[], object]]


class Session:
    """Makes clients that share a store, and runs work that uses them.

    `limits` is keyed by `api_base`, provider or "default". `max_cost` caps the dollars of all the
    calls in the store, those of earlier runs included. The clients of a `dry` session need no key,
    and serve only to look at settings and prompts.
    """

    def __init__(
        self,
        store: Store,
        *,
        seed: int = 0,
        limits: Mapping[str, Limits] | None = None,
        max_cost: float | None = None,
        dry: bool = False,
        quiet: bool = False,
    ) -> None:
        if max_cost is not None and not 0 <= max_cost < math.inf:
            raise InputError(f"max_cost must be a number of dollars, 0 or more, not {max_cost}.")
        self.store, self.seed, self._limits = store, seed, limits or {}
        self.dry, self._quiet = dry, quiet
        self.announce = ""  # to print when the first reply has been stored
        self.how_to_resume = " Run the same command again to resume." if store.path else ""
        self._gates: dict[str, Gate] = {}
        self._stop = threading.Event()
        self._lock = threading.Lock()
        self._warned: set[str] = set()
        self._versions: dict[str, set[str]] = defaultdict(set)
        spent, dearest = 0.0, dict[str, float]()
        for model, version, fingerprint, total, most in store.query(
            """SELECT model, model_version, fingerprint, total(cost), max(cost) FROM calls
            WHERE status != 'error' GROUP BY 1, 2, 3"""
        ):
            if version is not None:
                spent += total
                dearest[model] = max(most or 0.0, dearest.get(model, 0.0))
                self._versions[model].add(_version(model, version, fingerprint))
        self.budget = Budget(max_cost, spent, dearest)
        self.progress = Progress(self.budget)

    def client(self, model: str, settings: ModelSettings | None = None) -> Client:
        """A client for `llm:PROVIDER/MODEL`. Nothing is called until it is asked something."""
        endpoint = Endpoint(model, settings or ModelSettings())
        if not endpoint.priced:
            self.progress.unpriced = True
            if self.budget.cap is not None:
                raise InputError(
                    f"The price of {endpoint.name} is unknown, so a cost cap cannot be kept. Give "
                    "its price in dollars a million input and output tokens (0 if it is free)."
                )
        place = endpoint.settings.api_base or endpoint.provider
        if place not in self._gates:
            names = [name for name in (place, endpoint.provider, "default") if name in self._limits]
            limits: dict[str, Any] = {}
            for name in reversed(names):
                limits |= self._limits[name].model_dump(exclude_unset=True)
            self._gates[place] = Gate(place, Limits(**limits), self._stop)
        client = Client(self, endpoint, self._gates[place])
        self.report_refused(endpoint)
        return client

    def warn(self, message: str) -> None:
        """Tell the user once, and keep it with the study."""
        with self._lock:
            if self._quiet or message in self._warned:
                return
            self._warned.add(message)
        if not self.dry:
            self.store.note(message)
        warn(message)

    def report_refused(self, endpoint: Endpoint) -> None:
        for name in list(endpoint.refused):
            if note := endpoint.refusal_note(name):
                self.warn(note)

    def waiting(self, reason: str) -> None:
        self.progress.trouble = reason

    def replied(self, call: Mapping[str, Any]) -> None:
        model, version = call["model"], call["model_version"]
        self.progress.trouble = None
        if version is None:  # the provider's filter answered, not the model
            return
        version = _version(model, version, call["fingerprint"])
        self.budget.spend(model, call["cost"] or 0.0)
        with self._lock:
            earlier = [] if version in self._versions[model] else sorted(self._versions[model])
            self._versions[model].add(version)
            announcement, self.announce = self.announce, ""
        if announcement:
            print(announcement, file=sys.stderr)
        if earlier:
            self.warn(
                f"The model version of {model} has changed from {', '.join(earlier)} to {version}. "
                "The calls table says which one gave each answer."
            )

    def run(self, tasks: Iterable[Task]) -> None:
        """Do each piece of work, as many at once as its client's provider allows.

        An outage pauses only the work that meets it. Any other error, the cost cap and Ctrl-C
        stop all work once the calls in flight are stored. Unfinished work is a RunError.
        """
        queues: dict[Gate, deque[Callable[[], object]]] = defaultdict(deque)
        for client, work in tasks:
            queues[client.gate].append(work)
        errors: list[BaseException] = []
        pauses: list[str] = []

        def serve(queue: deque[Callable[[], object]]) -> None:
            while not self._stop.is_set():
                with self._lock:
                    if not queue:
                        return
                    work = queue.popleft()
                try:
                    work()
                except Paused as pause:
                    pauses.append(str(pause))
                except BaseException as error:
                    errors.append(error)
                    self._stop.set()

        threads = [
            threading.Thread(target=serve, args=[queue], daemon=True)
            for gate, queue in queues.items()
            for _ in range(min(gate.limits.concurrency, len(queue)))
        ]
        with self._stopping_on_signals(errors), self.progress.showing():
            for thread in threads:
                thread.start()
            for thread in threads:
                while thread.is_alive():
                    thread.join(0.25)
                    self.progress.show()
        resume = self.how_to_resume
        if errors:
            first = errors[0]
            raise Stopped(f"{first}{resume}") if isinstance(first, Stopped) else first
        if pauses:
            raise Paused(f"{pauses[-1]} Paused: {len(pauses):,}; nothing is lost.{resume}")

    @contextmanager
    def _stopping_on_signals(self, errors: list[BaseException]) -> Iterator[None]:
        def stop(number: int, frame: object) -> None:
            if self._stop.is_set():
                raise Stopped("Interrupted; the calls in flight were dropped.")
            errors.append(Stopped("Interrupted."))
            self._stop.set()
            print("Storing the calls in flight; Ctrl-C again drops them.", file=sys.stderr)

        in_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
        previous = {number: signal.signal(number, stop) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler or signal.SIG_DFL)


def _version(model: str, name: str, fingerprint: str | None) -> str:
    """DeepSeek keeps one name for every release; other providers' fingerprints change idly."""
    return f"{name} ({fingerprint})" if fingerprint and model.startswith("deepseek/") else name
