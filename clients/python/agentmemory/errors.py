from typing import Any


class AgentMemoryError(Exception):
    """`code` is stable, and `errors` maps fields to messages. `status` is 0 if no answer came."""

    def __init__(self, problem: dict[str, Any], retry_after: float | None = None) -> None:
        super().__init__(problem.get("detail", ""))
        self.problem = problem
        self.status: int = problem.get("status", 0)
        self.code: str = problem.get("code", "")
        self.errors: dict[str, list[str]] = problem.get("errors", {})
        self.retry_after = retry_after


class InvalidInputError(AgentMemoryError):
    pass


class AuthenticationError(AgentMemoryError):
    pass


class ForbiddenError(AgentMemoryError):
    pass


class NotFoundError(AgentMemoryError):
    pass


class ConflictError(AgentMemoryError):
    pass


class RateLimitError(AgentMemoryError):
    pass


class UnavailableError(AgentMemoryError):
    """The service could not be reached, did not answer in time, or cannot serve just now."""


BY_STATUS = {
    400: InvalidInputError,
    401: AuthenticationError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    413: InvalidInputError,
    429: RateLimitError,
    **dict.fromkeys((0, 502, 503, 504), UnavailableError),
}


def error_for(problem: dict[str, Any], retry_after: float | None = None) -> AgentMemoryError:
    return BY_STATUS.get(problem.get("status", 0), AgentMemoryError)(problem, retry_after)
