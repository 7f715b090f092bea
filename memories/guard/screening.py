"""The guard at the door: applies a workspace's policy to what its detectors find."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from django.conf import settings
from django.utils.module_loading import import_string
from pydantic.alias_generators import to_camel

from tenants.policy import GuardAction, Policy
from tenants.problems import Invalid
from tenants.schema import Output

Category = Literal["secrets", "personal_data", "instructions"]


@dataclass(frozen=True)
class Match:
    rule: str
    start: int
    end: int


@dataclass(frozen=True)
class Processor:
    """Finds one category of thing. Operators name their own in MEMORYHUB_GUARD_PROCESSORS."""

    category: Category
    find: Callable[[str], Iterable[Match]]


class Finding(Output):
    field: str
    category: Category
    rule: str


@dataclass
class Screened:
    text: str = ""
    labels: dict[str, Any] = field(default_factory=dict)
    redactions: list[Finding] = field(default_factory=list)
    # The rules that ask for review, if any do.
    quarantine: list[str] = field(default_factory=list)


def screen(policy: Policy, text: str, **labels: Any) -> Screened:
    """Screen a text, and every string inside the labels that come with it. Raises where the policy refuses."""
    actions: dict[Category, GuardAction] = {
        "secrets": policy.guard_secrets,
        "personal_data": policy.guard_personal_data,
        "instructions": policy.guard_instructions,
    }
    active = [
        processor
        for processor in _processors(tuple(settings.GUARD_PROCESSORS))
        if actions[processor.category] != "allow"
    ]
    result = Screened()

    def clean(value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {key: clean(item, name) for key, item in value.items()}
        if isinstance(value, list):
            return [clean(item, name) for item in value]
        if not isinstance(value, str) or not value:
            return value
        cuts = []
        for processor in active:
            for match in processor.find(value):
                if actions[processor.category] == "refuse":
                    raise Invalid.field(
                        name, f"this workspace refuses text that holds: {match.rule}", code="guard_refused"
                    )
                if actions[processor.category] == "redact":
                    cuts.append((match, Finding(field=name, category=processor.category, rule=match.rule)))
                elif match.rule not in result.quarantine:
                    result.quarantine.append(match.rule)
        return _redact(value, cuts, result.redactions)

    result.text = clean(text, "text")
    result.labels = {name: clean(value, to_camel(name)) for name, value in labels.items()}
    if "tags" in labels:
        result.labels["tags"] = [tag[:256] for tag in result.labels["tags"]]
    return result


def _redact(text: str, cuts: list[tuple[Match, Finding]], made: list[Finding]) -> str:
    parts, done = [], 0
    for match, finding in sorted(cuts, key=lambda cut: (cut[0].start, -cut[0].end)):
        if match.start >= done:
            parts += [text[done : match.start], f"[redacted: {match.rule}]"]
            made.append(finding)
        done = max(done, match.end)
    return "".join([*parts, text[done:]])


@cache
def _processors(paths: tuple[str, ...]) -> list[Processor]:
    return [import_string(path) for path in paths]
