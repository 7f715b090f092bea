"""Mined documents, and the forms that upload, replace and remove them. A worker does each of these."""

import io
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Count, Max, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from consolidation.mining.readers.formats import SUFFIXES, file_name, refuse_by_name
from consolidation.mining.shapes import MineOptions
from consolidation.mining.stored import mined_passages
from consolidation.mining.uploads import check_size, stage_for_mining
from consolidation.models import Source
from memories.models import Memory, Upload
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import PEOPLE, name_field
from memoryhub.admin.filters import person_filter, text_filter
from memoryhub.admin.viewer import current_viewer, viewer_of
from memoryhub.admin.views import OperationFormView, done
from tenants import plans
from tenants.actor import Actor
from tenants.models import Scope
from tenants.problems import Invalid

PAGE_SIZE = 50
# A source is one name for each application and person.
IDENTITY = ("source", "application_id", "subject_id")


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, file, initial) for file in data or [None]]


def preview_field() -> forms.BooleanField:
    return forms.BooleanField(required=False, label="Show me the passages before they are stored")


class UploadForm(forms.Form):
    file = FilesField(
        label="Files",
        help_text="Markdown, text, HTML, PDF, Word, Excel, PowerPoint, CSV, reStructuredText, notebooks, code, "
        "or an export of ChatGPT or claude.ai. Up to 100 at a time.",
        allow_empty_file=True,
    )
    application = name_field("The shared pool")
    topic = name_field()
    user_id = name_field(
        "No one", suggest=PEOPLE, label="About a person", help_text="For someone's own chats or files."
    )
    dry_run = preview_field()
    restore_erased = forms.BooleanField(required=False, label="Also store passages that were erased before")


class UploadFiles(OperationFormView):
    title, button, scope, form_class, is_atomic = "Upload documents", "Upload", Scope.WRITE, UploadForm, False
    lead = "A file with a source's name becomes its next version. You are asked first if it seems unrelated, or a copy."

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        if Scope.GOVERN not in self.actor.scopes:
            del form.fields["restore_erased"]
        return form

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        files = {file: MineOptions(source=file.name, **data) for file in data.pop("file")}
        for file in files:
            check_size(file)
        plans.charge(self.actor, len(files))
        held = [stage_for_mining(self.actor, file, options) for file, options in files.items()]
        return _follow(self.request, held)


def _follow(request: HttpRequest, uploads: list[Upload]) -> HttpResponse:
    address = display.admin_url(uploads[0] if len(uploads) == 1 else Upload)
    return done(request, "A worker takes it from here. You can leave this page.", address, messages.INFO)


def _options(source: Memory, **more: Any) -> MineOptions:
    placed: dict[str, Any] = {"application": source.application and source.application.name}
    placed["user_id"] = source.subject and source.subject.user_id
    shared = {"topic": source.topic or None, "visibility": source.visibility, "on_conflict": "replace"}
    return MineOptions.model_validate({"source": source.source} | placed | shared | more)


class ReplaceForm(forms.Form):
    file = forms.FileField(label="The new version", help_text="It keeps this source's name, whatever its own.")
    dry_run = preview_field()


class ReplaceSourceAction(RowAction):
    name, label, symbol, is_primary, in_rows = "replace", "Replace", "upload_file", True, True
    title, button, scope, form_class = "Replace with a new version", "Upload", Scope.WRITE, ReplaceForm
    lead = "Passages that did not change stay as they are. The others are retired, with their corrections and facts."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        file = data["file"]
        try:
            refuse_by_name(file.name)
        except Invalid as refusal:
            raise Invalid.field("file", refusal.errors["content"][0]) from None
        # If the new file has another suffix, name its format, which would otherwise be guessed from the source's name.
        suffix = file_name(file.name).suffix.lower()
        format = SUFFIXES.get(suffix) if suffix != file_name(self.row.source).suffix.lower() else None
        plans.charge(self.actor, 1)
        options = _options(self.row, format=format, dry_run=data["dry_run"])
        return _follow(self.request, [stage_for_mining(self.actor, file, options)])


class RemoveSourceAction(RowAction):
    name, label, symbol, in_rows, takes_many = "remove", "Remove", "playlist_remove", True, True
    button, scope, is_dangerous = "Remove", Scope.WRITE, True
    lead = (
        "Agents stop getting its passages, their corrections and their facts. Their history stays, and you can upload "
        "the file again. To destroy the text for good, erase the source instead."
    )

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        return _follow(
            self.request, [stage_for_mining(self.actor, io.BytesIO(), _options(row)) for row in self.queryset]
        )


@admin.register(Source)
class SourceAdmin(TenantAdmin):
    lead = "This workspace's documents and chats, cut into passages. To mine a whole folder, use the command line."
    empty_text = "No document has been mined."
    list_display = ["name", "placed", "size", "changed"]
    list_filter = [text_filter("application", "application", lambda name: Q(application__name=name)), person_filter()]
    date_hierarchy, ordering = "recorded_at", ["source"]
    search_fields, search_help_text = ["source"], "Part of a name"
    readonly_fields = ["placed", "topic", "size", "changed"]
    row_actions = [ReplaceSourceAction, RemoveSourceAction]
    add_scope, add_title = Scope.WRITE, UploadFiles.title
    views = [("add/", UploadFiles, "add")]

    def visible_rows(self, actor: Actor) -> QuerySet[Memory]:
        firsts = mined_passages(actor).order_by(*IDENTITY, "recorded_at").distinct(*IDENTITY)
        return Memory.objects.filter(id__in=firsts.values("id")).select_related("application", "subject")

    def load_page(self, rows: list[Any]) -> None:
        passages = mined_passages(current_viewer().actor).filter(source__in={row.source for row in rows})
        counted = passages.values_list(*IDENTITY).annotate(Count("id"), Max("recorded_at"))
        found = {tuple(identity): (count, latest) for *identity, count, latest in counted}
        for row in rows:
            row.count, row.changed_at = found.get(tuple(getattr(row, name) for name in IDENTITY), (0, None))

    def label(self, row: Source) -> str:
        return display.name(row.source, 80)

    def summary(self, row: Any) -> str:
        return display.with_note(display.link(row), display.counted(row.count, "passage"), self.placed(row))

    @admin.display(description="Source", ordering="source")
    def name(self, row: Source) -> str:
        title = next(iter(row.headings), "") if not row.run_id else "A chat"
        return display.with_note(self.label(row), title != file_name(row.source).stem and display.name(title, 80))

    @admin.display(description="For")
    def placed(self, row: Source) -> str:
        person = row.subject and display.name(f"about {row.subject.user_id}")
        return display.joined([display.name(row.application.name if row.application else "Shared pool"), person], ", ")

    @admin.display(description="Passages")
    def size(self, row: Any) -> str:
        return display.number(row.count)

    @admin.display(description="Last added to")
    def changed(self, row: Any) -> str:
        return display.when(row.changed_at)

    def details(self, request: HttpRequest, row: Source) -> dict[str, Any]:
        passages = mined_passages(viewer_of(request).actor).filter(**{name: getattr(row, name) for name in IDENTITY})
        # Order by position in the document, so that passages from a later version are not all at the end.
        places = [] if row.run_id else [f"metadata__{name}" for name in ("page", "slide", "cell", "paragraph", "line")]
        return {"page": Paginator(passages.order_by(*places, "recorded_at"), PAGE_SIZE).get_page(request.GET.get("p"))}
