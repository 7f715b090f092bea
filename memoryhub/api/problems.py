"""Turns any failure into an RFC 9457 answer."""

import logging
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.views import defaults
from psycopg.errors import DiskFull
from rest_framework import exceptions

from tenants.problems import Invalid, MethodNotAllowed, NotFound, Problem, TooLarge, Unauthenticated, Unavailable

logger = logging.getLogger(__name__)


def as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, exceptions.MethodNotAllowed):
        return MethodNotAllowed(str(error.detail))
    if isinstance(error, RequestDataTooBig):
        return TooLarge("A body may take at most 16 MB.", errors={"body": ["may take at most 16 MB"]})
    if isinstance(error, SuspiciousOperation | UnreadablePostError):
        return Invalid("The request could not be read.")
    logger.error("Request failed", exc_info=error)
    if isinstance(error.__cause__, DiskFull):
        return Unavailable("The database's disk is full.", code="database_unavailable", retry_after=5)
    if isinstance(error, OperationalError | InterfaceError):
        return Unavailable("The database is not answering. Try again.", code="database_unavailable", retry_after=1)
    return Problem("Something went wrong on the server; its log has the cause.")


def problem_response(problem: Problem) -> HttpResponse:
    response = JsonResponse(problem.document(), status=problem.status, content_type="application/problem+json")
    if problem.retry_after:
        response["Retry-After"] = problem.retry_after
    if isinstance(problem, Unauthenticated):
        response["WWW-Authenticate"] = "Bearer"
    return response


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse:
    return problem_response(as_problem(error))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/v1/"):
        return problem_response(NotFound("There is no such route; /v1/openapi.json lists them.", code="unknown_route"))
    return defaults.page_not_found(request, exception)
