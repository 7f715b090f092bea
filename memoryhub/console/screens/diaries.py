"""Agents' diaries."""

from typing import Any

from django import forms

from memories.knowledge.diary import ReadDiary, diary
from memoryhub.console.fields import name_field
from memoryhub.console.pages import Page, route


class DiaryFilters(forms.Form):
    of = name_field("Every agent", label="Diary of")


@route("diaries/", "diaries")
class Diaries(Page):
    title, section, template, filter_class = "Diaries", "diaries", "console/diaries.html", DiaryFilters
    lead = "What each agent noted as it worked, newest first. Entries are never changed."

    def context(self) -> dict[str, Any]:
        return self.paged(diary(self.actor, ReadDiary(of=self.wanted.get("of") or None)), "occurred_at")
