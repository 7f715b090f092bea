"""Finding a person from what someone calls them, and the memories that mention a person."""

import re

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from erasure.models import PrivacyRequest
from erasure.targets import as_word
from memories.models import Kind, Memory, SourceKind, Status
from tenants.models import Subject

MOST_WORDS = 8
MOST_MENTIONS = 1_000


def people_like(text: str) -> QuerySet[Subject]:
    """In any case, and by any part: "Maria Lopez" finds maria.lopez@example.com.

    The words may also be in the name under which someone speaks, or in one that a privacy request has joined to them.
    """
    words = re.findall(r"[^\W_]+", text)[:MOST_WORDS] or [text]

    def holding(field: str) -> Q:
        return Q(*((f"{field}__icontains", word) for word in words))

    spoken = Memory.objects.filter(holding("speaker"), source_kind=SourceKind.USER).exclude(speaker__in=["", "user"])
    joined = PrivacyRequest.objects.filter(holding("names") | holding("user_ids")).values_list("user_ids", flat=True)
    user_ids = [user_id for group in joined for user_id in group]
    return Subject.objects.filter(holding("user_id") | Q(id__in=spoken.values("subject_id")) | Q(user_id__in=user_ids))


def name_words(name: str) -> list[str]:
    return list(filter(None, re.split(r"[\s._-]+", name.partition("@")[0] or name)))


def name_pattern(*names: str) -> str:
    """An id such as "ana.ruiz@example.com" is also sought as "Ana Ruiz". Python and PostgreSQL read the pattern alike."""
    spelled = {r"[\s._-]+".join(map(re.escape, name_words(name))) for name in names}
    return "|".join(sorted(spelled.union(map(re.escape, names)) - {""}, key=len, reverse=True))


def mentioning(*names: str) -> QuerySet[Memory]:
    """Memories that name the person, by any of these userIds and names, without being about them.

    Profiles are left out: the fact behind the line is a mention itself, and the other lines are not the person's.
    """
    return about_others(*names).filter(naming(*names)) if names else Memory.objects.none()


def about_others(*names: str) -> QuerySet[Memory]:
    """The memories that may mention the person, ready to be filtered by `naming`."""
    labelled = Memory.objects.alias(tag_text=Cast("tags", TextField()), metadata_text=Cast("metadata", TextField()))
    return labelled.exclude(status=Status.ERASED).exclude(kind=Kind.PROFILE).exclude(subject__user_id__in=names)


def naming(*names: str) -> Q:
    pattern = as_word(name_pattern(*names))
    places = ("text", "full_text", "speaker", "topic", "key", "source", "tag_text", "metadata_text")
    return Q(*((f"{place}__iregex", pattern) for place in places), _connector=Q.OR)
