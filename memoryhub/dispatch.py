"""The one place where an outside caller's request meets an operation."""

from typing import Any

from tenants.actor import Actor
from tenants.operation import Operation
from tenants.schema import Input, Output


def perform(operation: Operation[Any, Any], actor: Actor, request: Input) -> Output:
    answer: Output = operation(actor, request)
    return answer
