"""The one place where an outside caller's request meets an operation: it is metered, traced and timed here."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memoryhub.observe.metrics import OPERATION_SECONDS
from tenants import plans
from tenants.actor import Actor
from tenants.operation import Operation
from tenants.problems import Problem
from tenants.schema import Input, Output
from tenants.tracing import span


def perform(operation: Operation[Any, Any], actor: Actor, request: Input) -> Output:
    with observing_failure(operation, actor):
        limits = plans.admit(actor)
    return perform_admitted(operation, actor, request, limits)


def perform_admitted(operation: Operation[Any, Any], actor: Actor, request: Input, limits: plans.Limits) -> Output:
    """For a request that `plans.admit` has already counted against its key's rate, as REST's throttle does."""
    count = 0 if operation.free else len(getattr(request, "items", [request]))
    with _observed(operation, actor):
        plans.charge(actor, count, limits)
        try:
            answer: Output = operation(actor, request)
        except Problem:
            plans.refund(actor, count)
            raise
    return answer


@contextmanager
def observing_failure(operation: Operation[Any, Any], actor: Actor) -> Iterator[None]:
    """A request that is not admitted still shows in the operation's metrics and traces."""
    try:
        yield
    except Exception:
        with _observed(operation, actor):
            raise


@contextmanager
def _observed(operation: Operation[Any, Any], actor: Actor) -> Iterator[None]:
    began, result = time.perf_counter(), "internal_error"
    try:
        with span(operation.name, {"memoryhub.tenant": str(actor.tenant_id)}):
            yield
        result = "ok"
    except Problem as problem:
        result = problem.code
        raise
    finally:
        OPERATION_SECONDS.labels(operation.name, result).observe(time.perf_counter() - began)
