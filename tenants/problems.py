"""The ways an operation refuses. Every surface turns them into its own kind of error."""

from typing import Any


class Problem(Exception):
    status = 500
    code = "internal_error"
    title = "Internal error"

    def __init__(
        self,
        detail: str,
        *,
        code: str | None = None,
        errors: dict[str, list[str]] | None = None,
        retry_after: int | None = None,
        **extra: Any,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.errors = errors or {}
        self.retry_after = retry_after
        self.extra = extra

    def document(self) -> dict[str, Any]:
        """The RFC 9457 form."""
        return {
            "type": f"urn:memoryhub:problem:{self.code}",
            "title": self.title,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            "errors": self.errors,
            **self.extra,
        }

    def within(self, place: str) -> "Problem":
        """The same problem, located in one item of a larger request."""
        errors = {f"{place}.{name}": messages for name, messages in self.errors.items()} or {place: [self.detail]}
        return type(self)(
            f"{place}: {self.detail}", code=self.code, errors=errors, retry_after=self.retry_after, **self.extra
        )


class Invalid(Problem):
    status, code, title = 400, "invalid_input", "Invalid input"

    @classmethod
    def field(cls, name: str, message: str, *, code: str | None = None) -> "Invalid":
        return cls(f"{name}: {message}", code=code, errors={name: [message]})


class Unauthenticated(Problem):
    status, code, title = 401, "unauthenticated", "Authentication needed"


class Forbidden(Problem):
    status, code, title = 403, "forbidden", "Forbidden"


class NotFound(Problem):
    status, code, title = 404, "not_found", "Not found"


class MethodNotAllowed(Problem):
    status, code, title = 405, "method_not_allowed", "Method not allowed"


class StateConflict(Problem):
    status, code, title = 409, "conflict", "Conflict"


class TooLarge(Problem):
    status, code, title = 413, "too_large", "Request too large"


class Throttled(Problem):
    status, code, title = 429, "rate_limited", "Too many requests"


class Unavailable(Problem):
    status, code, title = 503, "unavailable", "Service unavailable"
