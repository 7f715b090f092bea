"""The userId, runId, application or source that an erasure or a hold names: matching it, and hashing it for later
look-up.
"""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID

from django.db.models import Q

from erasure.models import Reach
from erasure.targets import COLUMNS, Target
from erasure.uploads import uploads_of
from memories.models import Application, Check, Memory, Receipt, Run, Status, Upload
from memories.sessions.store import entries_with
from memories.statements.wording import ERASED
from memories.visibility import admits, visible, visible_memories
from tenants.actor import Actor
from tenants.hashing import keyed_hashes
from tenants.models import Credential, Subject
from tenants.problems import Unavailable

# For each reach that has a name: the field of a request that gives it, and the table and column that store it.
FIELDS: dict[str, str] = {
    Reach.PERSON: "userId",
    Reach.RUN: "runId",
    Reach.APPLICATION: "application",
    Reach.SOURCE: "source",
}
STORED_IN: dict[str, tuple[type[Subject | Run | Application | Memory], str]] = {
    Reach.PERSON: (Subject, "user_id"),
    Reach.RUN: (Run, "name"),
    Reach.APPLICATION: (Application, "name"),
    Reach.SOURCE: (Memory, "source"),
}
MOST_MATCHES = 5
# Of the stored names that start or end like the given one, this many are compared with it for typing errors.
MOST_COMPARED = 5_000
LEAST_SIMILARITY = 0.75


def name_digests(reach: str, name: str) -> list[str]:
    """The name's hash under each hashing key. Store the first, and match against all."""
    return keyed_hashes("name", reach, name) if name else []


def name_digest(reach: str, name: str) -> str:
    return next(iter(name_digests(reach, name)), "")


def name_behind(reach: str, digest: str) -> str:
    """The stored name that has this keyed hash, if there is one. The ledger holds only the hash."""
    if not digest:
        return ""
    model, column = STORED_IN[reach]
    names = model.objects.values_list(column, flat=True).distinct()
    return next((name for name in names if digest in name_digests(reach, name)), "")


def is_known(target: Target) -> bool:
    """Whether anything is stored under the name, within the target's workspaces."""
    if Memory.objects.filter(target.labelled_memories()).exclude(status=Status.ERASED).exists():
        return True
    with suppress(Unavailable):
        if any(entry.status != Status.ERASED for entry in target.entries()):
            return True
    if Upload.objects.filter(uploads_of(target), erasure_id=None).exists():
        return True
    if Check.objects.filter(target.checks(), erasure_id=None).exists():
        return True
    opens_home = Q(workspace_ids__contains=[target.workspace_id]) if target.workspace_id else Q()
    has_key = target.subject_id and Credential.objects.filter(opens_home, subject=target.subject_id).exists()
    return bool(has_key) or Receipt.objects.filter(target.receipts()).exists()


def forget_unknown_name(target: Target, note: str) -> tuple[str, str]:
    """The name and the note to keep on a closed hold or request.

    If nothing else is stored under the name, it is removed from both, so that this record is not its last trace.
    """
    if not target.name or is_known(target):
        return target.name, note
    return "", re.sub(rf"(?<!\w){re.escape(target.name)}(?!\w)", ERASED, note, flags=re.IGNORECASE)


def name_warnings(actor: Actor, target: Target) -> list[str]:
    """Warn if the name matches nothing, or if another differs only in case.

    Only names that the actor can see are suggested.
    """
    if not target.name:
        return []
    field, (model, column) = FIELDS[target.reach], STORED_IN[target.reach]
    if is_known(target):
        if target.reach != Reach.PERSON:
            return []
        others = Subject.objects.filter(user_id__iexact=target.name).exclude(user_id=target.name)
        doubles = _seen_among(actor, target, others.values_list("user_id", flat=True))
        return [f"Ids are case-sensitive, so this does not cover {_quoted(doubles)}."] if doubles else []
    wanted = target.name.strip()
    stored = model.objects.values_list(column, flat=True).distinct()
    alike = Q(**{f"{column}__istartswith": wanted[:2]}) | Q(**{f"{column}__iendswith": wanted[-2:]})
    names = {*stored.filter(**{f"{column}__icontains": wanted})[:MOST_COMPARED], *stored.filter(alike)[:MOST_COMPARED]}
    near = _seen_among(actor, target, _nearest(wanted, names))
    place = "this workspace" if target.workspace_id else "any workspace"
    warning = f"Nothing in {place} is stored under the {field} {_quoted([target.name])}. Names are case-sensitive."
    return [f"{warning} Did you mean {_quoted(near)}?" if near else warning]


def _nearest(wanted: str, names: Iterable[str]) -> list[str]:
    """Best first: the same but for case and accents, then those that contain it or differ by a typing error."""
    plain = _plain(wanted)
    matcher = difflib.SequenceMatcher(b=plain)

    def similarity(name: str) -> float:
        matcher.set_seq1(_plain(name))
        ratio = matcher.ratio() if matcher.quick_ratio() >= LEAST_SIMILARITY else 0
        return max(ratio, LEAST_SIMILARITY * (plain in _plain(name)))

    scored = sorted((-similarity(name), name) for name in names if name)
    return [name for score, name in scored if -score >= LEAST_SIMILARITY]


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _seen_among(actor: Actor, target: Target, names: Iterable[str]) -> list[str]:
    """The first few of these names under which the actor sees a memory or a session entry."""
    names = list(names)
    if not names:
        return []
    model, column = STORED_IN[target.reach]
    memories = visible_memories(actor).filter(target.home())
    if target.reach == Reach.SOURCE:
        seen = set(memories.filter(source__in=names).values_list("source", flat=True))
    else:
        pointer = COLUMNS[target.reach]
        rows = dict(model.objects.filter(**{f"{column}__in": names}).values_list("id", column))
        used: set[UUID] = set(memories.filter(**{f"{pointer}__in": rows}).values_list(pointer, flat=True).distinct())
        with suppress(Unavailable):
            entries, rule = entries_with(actor.tenant_id, pointer, rows.keys() - used), visible(actor) & target.home()
            used.update(getattr(entry, pointer) for entry in entries if admits(rule, entry))
        seen = {name for row_id, name in rows.items() if row_id in used}
    return [name for name in names if name in seen][:MOST_MATCHES]


def _quoted(names: Iterable[str]) -> str:
    return " or ".join(f'"{name}"' for name in names)
