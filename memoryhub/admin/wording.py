"""Rewords the errors of operations, which are written for API callers, for the console's users."""

import re
from typing import Any

from django import forms
from django.utils.text import capfirst, get_text_list
from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from tenants.permissions import roles_with
from tenants.problems import Invalid, Problem

BY_CODE = {
    "missing_scope": "Your role does not allow this. Ask an owner.",
    "already_superseded": "A newer version has replaced this one meanwhile, so nothing was changed. Edit that one.",
    "no_keeper": "No agent wrote this, so choose the agent that may recall it.",
}
# The API's names for things that an operator knows by others.
NAMES = {"memoryIds": "The memories", "supersedes": "The earlier version", "userId": "The person", "runId": "The run"}
PYDANTIC_MESSAGES = {
    "string_too_short": "must not be empty",
    "string_too_long": "may have at most {max_length:,} characters",
    "too_long": "may have at most {max_length:,} items",
    "greater_than_equal": "must be at least {ge:,}",
    "less_than_equal": "must be at most {le:,}",
    "literal_error": "must be {expected}",
    "value_error": "{error}",
}


def words(name: object) -> str:
    """`awaiting_review` and `testsPassed` as a person would write them."""
    return str(capfirst(re.sub(r"[_.]", " ", to_snake(str(name))).strip()))


def only_these_roles(scope: str) -> str:
    roles: list[Any] = [f"{role.label.lower()}s" for role in roles_with(scope)]
    return f"Only {get_text_list(roles, 'and')} can do this."


def explain(problem: Problem) -> str:
    if problem.code in BY_CODE:
        return BY_CODE[problem.code]
    name, _, rest = problem.detail.partition(": ")
    if name not in problem.errors:
        return _sentence(problem.detail)
    return _sentence(f"{NAMES.get(name) or words(name)} {rest}" if _is_predicate(rest) else rest)


def show_refusal(form: forms.BaseForm, refusal: Problem | ValidationError) -> int:
    """Add the error to the form, beside the field that it names if there is one. Returns the page's HTTP status."""
    problem = _as_problem(refusal) if isinstance(refusal, ValidationError) else refusal
    name, (message, *_) = next(iter(problem.errors.items()), ("", [""]))
    if to_snake(name) in form.fields and problem.code not in BY_CODE:
        form.add_error(to_snake(name), _sentence(f"This {message}" if _is_predicate(message) else message))
    else:
        form.add_error(None, explain(problem))
    return problem.status


def _as_problem(failure: ValidationError) -> Problem:
    error = failure.errors()[0]
    message = PYDANTIC_MESSAGES.get(error["type"], "is not valid").format(**error.get("ctx", {}))
    return Invalid.field(str(error["loc"][0]), message) if error["loc"] else Invalid(message)


def _is_predicate(message: str) -> bool:
    return message.split(" ")[0] in {"is", "are", "must", "may", "holds", "names", "contains", "does", "needs"}


def _sentence(message: str) -> str:
    plain = re.sub(r"\b[a-z]+(At|From|To)\b", lambda name: f"“{words(name[0]).lower()}”", message)
    return str(capfirst(re.sub(r"`([^`]*)`", r"“\1”", plain))).rstrip(".") + "."
