"""Waits for objects in a cluster, and gives them as typed models. The `cluster` fixture is a `Cluster`."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, overload

import yaml
from pydantic import BaseModel

from . import _readiness
from ._api import Address, Api, RequestError, time_of
from ._masking import Mask
from ._objects import Object, Ref

__all__ = ["Cluster", "ReadOnlyError", "RequestError", "WaitTimeout"]

# pytest leaves this module's frames out of a failure, with their arguments, which may be secret.
__tracebackhide__ = True

Json = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)

# Says why a live object is not yet as it is wanted, or gives None.
Judge = Callable[[Json, Address], str | None]

DEFAULT_SECONDS = 60.0
LONGEST_PAUSE = 2.0
MOST_EVENTS = 10
MOST_STATUS_LINES = 60


class WaitTimeout(AssertionError):
    """An object did not come to be as a test wanted. The message has its status, its Events and its source line."""


class ReadOnlyError(RuntimeError):
    """A test that did not ask to write tried to."""


class Cluster:
    """One context of a kubeconfig. It only reads, unless `writable` is set.

    Each `wait_` method takes a rendered object or a `Ref`. It gives the live object as an instance of `model`, or as a
    dict if there is none, and raises WaitTimeout after `timeout` seconds.
    """

    def __init__(
        self,
        context: str,
        *,
        kubeconfig: str | None = None,
        writable: bool = False,
        timeout: float = DEFAULT_SECONDS,
        secrets: Callable[[], Iterable[str]] = tuple,
        on_observation: Callable[[str], None] = lambda line: None,
    ) -> None:
        """`secrets` gives texts to mask in messages. `on_observation` gets one line for the outcome of each wait."""
        if not context:
            raise ValueError("name a context: the kubeconfig's current one is never used")
        self.context = context
        self.timeout = timeout
        self._writable = writable
        self._other_secrets = secrets
        # Those of the rendered objects that it was asked about.
        self._secrets: set[str] = set()
        self._on_observation = on_observation
        self._api = Api(context, kubeconfig)

    def close(self) -> None:
        self._api.client.close()

    def __repr__(self) -> str:
        return f"<Cluster {self.context}>"

    @overload
    def wait_for(
        self,
        subject: Object | Ref,
        model: type[Model],
        *,
        until: Callable[[Model], object] | None = None,
        timeout: float | None = None,
    ) -> Model: ...
    @overload
    def wait_for(
        self, subject: Object | Ref, *, until: Callable[[Json], object] | None = None, timeout: float | None = None
    ) -> Json: ...
    def wait_for(
        self,
        subject: Object | Ref,
        model: type[BaseModel] | None = None,
        *,
        until: Callable[[Any], object] | None = None,
        timeout: float | None = None,
    ) -> Any:
        """Waits until the object exists, and `until` is true of it."""

        def judge(live: Json, _: Address) -> str | None:
            return None if until is None or until(typed(live, model)) else "`until` is false of it"

        goal = "there" if until is None else "as the test expects"
        return typed(self._wait(subject, goal, judge, "Ready", timeout), model)

    @overload
    def wait_ready(self, subject: Object | Ref, model: type[Model], *, timeout: float | None = None) -> Model: ...
    @overload
    def wait_ready(self, subject: Object | Ref, *, timeout: float | None = None) -> Json: ...
    def wait_ready(
        self, subject: Object | Ref, model: type[BaseModel] | None = None, *, timeout: float | None = None
    ) -> Any:
        """Waits until the object's controller says that its present generation is ready."""

        def judge(live: Json, address: Address) -> str | None:
            return _readiness.why_unready(live, address.has_status)

        return typed(self._wait(subject, "ready", judge, "Ready", timeout), model)

    @overload
    def wait_condition(
        self,
        subject: Object | Ref,
        condition: str,
        model: type[Model],
        *,
        status: str = "True",
        reason: str | None = None,
        timeout: float | None = None,
    ) -> Model: ...
    @overload
    def wait_condition(
        self,
        subject: Object | Ref,
        condition: str,
        *,
        status: str = "True",
        reason: str | None = None,
        timeout: float | None = None,
    ) -> Json: ...
    def wait_condition(
        self,
        subject: Object | Ref,
        condition: str,
        model: type[BaseModel] | None = None,
        *,
        status: str = "True",
        reason: str | None = None,
        timeout: float | None = None,
    ) -> Any:
        """Waits until the object has a condition of this type and status, for its present generation."""

        def judge(live: Json, _: Address) -> str | None:
            return _readiness.why_unmet(live, condition, status, reason)

        goal = f"{condition}={status}" + (f" ({reason})" if reason else "")
        return typed(self._wait(subject, goal, judge, condition, timeout), model)

    def apply(self, subject: Object | BaseModel | Json) -> Ref:
        """Applies an object on the server's side. A field that another manager owns is a conflict."""
        if isinstance(subject, Object):
            self._secrets |= subject.secrets
            data = subject.data
        elif isinstance(subject, BaseModel):
            data = subject.model_dump(mode="json", by_alias=True, exclude_unset=True)
        else:
            data = subject
        ref = Ref(data["apiVersion"], data["kind"], data["metadata"].get("name"), data["metadata"].get("namespace"))
        self._write("patch", ref, "", data, content_type="application/apply-patch+yaml")
        return ref

    def patch(self, subject: Object | Ref, patch: Mapping[str, Any], *, subresource: str | None = None) -> None:
        """Sends a JSON merge patch to the object, or to a subresource such as `status`."""
        suffix = f"/{subresource}" if subresource else ""
        self._write("patch", subject, suffix, dict(patch), content_type="application/merge-patch+json")

    def delete(self, subject: Object | Ref) -> None:
        """Asks for the object's deletion, and does not wait for it."""
        self._write("delete", subject, "", None)

    def _write(self, method: str, subject: Object | Ref, suffix: str, body: Json | None, **options: object) -> None:
        if not self._writable:
            raise ReadOnlyError("this test may only read the cluster: mark it with @pytest.mark.cluster_writes")
        if body is not None:
            # Without strict validation, the server would drop a misspelt field.
            options |= {"field_manager": "ken-pytest", "query_params": [("fieldValidation", "Strict")]}
        try:
            self._api.request(method, self._address(subject).path + suffix, body, **options)
        except RequestError as error:
            # The API server quotes the values that it refuses.
            raise RequestError(self._mask().text(str(error)), error.status) from None

    def _mask(self) -> Mask:
        return Mask([*self._secrets, *self._other_secrets()])

    def _address(self, subject: Object | Ref) -> Address:
        if isinstance(subject, Object):
            self._secrets |= subject.secrets
        return self._api.address(ref_of(subject))

    def _wait(self, subject: Object | Ref, goal: str, judge: Judge, condition: str, timeout: float | None) -> Json:
        """Polls until `judge` has no objection. The outcome quotes `condition`, if the object has it."""
        seconds = self.timeout if timeout is None else timeout
        deadline = time.monotonic() + seconds
        pause = 0.05
        while True:
            live: Json | None = None
            try:
                address = self._address(subject)
                live = self._api.request("get", address.path)
                objection = judge(live, address)
                if objection is None:
                    found = _readiness.condition_of(live, condition)
                    said = f": {_readiness.describe(found)}" if found else ""
                    self._observe(f"{ref_of(subject)} is {goal}{said}")
                    return live
            except RequestError as error:
                if not error.is_transient:
                    raise
                objection = str(error)
            left = deadline - time.monotonic()
            if left <= 0:
                summary = self._observe(f"{ref_of(subject)} is not {goal} after {seconds:g} s: {objection}")
                raise WaitTimeout("\n".join([summary, *self._circumstances(subject, live)]))
            time.sleep(min(pause, left))
            pause = min(pause * 1.5, LONGEST_PAUSE)

    def _observe(self, line: str) -> str:
        line = " ".join(self._mask().text(line).split())
        self._on_observation(line)
        return line

    def _circumstances(self, subject: Object | Ref, live: Json | None) -> list[str]:
        """The lines of a timeout below its first. Nothing of the object's spec or data is among them."""
        lines = [f"  context: {self.context}"]
        if isinstance(subject, Object):
            lines.append(f"  defined at {subject.place or 'an unknown place'}")
        if live is None:
            return lines
        mask = self._mask()
        status = yaml.safe_dump({"status": mask.data(live.get("status"))}, sort_keys=False, width=200).splitlines()
        lines += [f"  {line}" for line in status[:MOST_STATUS_LINES]]
        if len(status) > MOST_STATUS_LINES:
            lines.append(f"  ... and {len(status) - MOST_STATUS_LINES} more lines")
        try:
            events = self._api.events(live)[-MOST_EVENTS:]
        except RequestError as error:
            return [*lines, f"  recent Events: unknown, as {error}"]
        lines.append("  recent Events:" if events else "  recent Events: none")
        for event in events:
            told = f"{time_of(event)} {event.get('type', '')} {event.get('reason', '')}: {event.get('message', '')}"
            lines.append("    " + " ".join(mask.text(told).split()))
        return lines


def ref_of(subject: Object | Ref) -> Ref:
    return subject.ref if isinstance(subject, Object) else subject


def typed(live: Json, model: type[BaseModel] | None) -> Any:
    return live if model is None else model.model_validate(live)
