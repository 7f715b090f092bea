"""A file's first records as they will be read, beside the choices that decide how."""

import re
from functools import cached_property
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst

from erasure.imports.background import choose_options, preview_upload, start_import, upload_of
from erasure.imports.columns import FIELDS
from erasure.imports.shapes import IGNORE, KEEP, ImportOptions, ImportReport
from erasure.models import Import
from memories.models import Upload
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.fields import name_field
from memoryhub.admin.viewer import current_viewer
from memoryhub.admin.views import done
from memoryhub.admin.wording import words
from tenants.models import Scope
from tenants.problems import Problem

MOST_REJECTIONS_SHOWN = 200
ENCODINGS = {
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (Windows-1252)",
    "mac-roman": "Western European (Mac)",
    "iso8859-15": "Western European (ISO 8859-15)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese (Shift JIS)",
    "euc_jp": "Japanese (EUC)",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
}
MEANINGS = {
    "text": "The memory's text",
    "userId": "The person it is about",
    "occurredAt": "When it was said",
    KEEP: "Keep it in metadata",
    IGNORE: "Leave it out",
}
MEANINGS |= {field: words(field) for field in FIELDS.values() if field not in (*MEANINGS, "compare")}


def in_plain_words(detail: str) -> str:
    """Reword an import's error for the console, where the form's fields take the place of the API's options."""
    told = re.sub(r"^(columns|dateOrder|sheet): ", "", re.sub(r"^file: (?=line)", "", detail)).replace(
        "file: ", "The file ", 1
    )
    told = re.sub(r"(?s) Choose with `columns`.*", " Choose what each column is.", told)
    told = re.sub(r"; set dateOrder .*", ". Choose the order of dates.", told)
    return str(capfirst(told.replace("`", "").rstrip(".") + "."))


def rejections(report: ImportReport) -> display.Sample:
    return display.Sample(report.rejected[:MOST_REJECTIONS_SHOWN], report.skipped)


class ReadingForm(forms.Form):
    encoding = forms.ChoiceField(choices=[("", "Tell from the file"), *ENCODINGS.items()], required=False)
    sheet = forms.ChoiceField(required=False)
    date_order = forms.ChoiceField(
        label="Dates such as 01/02/2025",
        choices=[("", "Tell from the file"), ("dmy", "Day first"), ("mdy", "Month first")],
        required=False,
    )
    timezone = forms.ChoiceField(
        label="Zone of times that name none", choices=lambda: [(zone, zone) for zone in sorted(available_timezones())]
    )
    source = name_field(help_text="Given to records that name none.")

    def __init__(self, report: ImportReport, **options: Any) -> None:
        super().__init__(**options)
        self.report = report
        self.fields["sheet"] = forms.ChoiceField(choices=[(title, title) for title in report.sheets], required=False)
        self.initial["sheet"] = report.sheet
        if not report.sheets[1:]:
            del self.fields["sheet"]
        if not report.encoding:
            del self.fields["encoding"]
        if report.format == "memoryhub":
            self.fields.clear()
        self.settings = [self[name] for name in self.fields]
        for place, column in enumerate(report.columns):
            self.fields[f"column_{place}"] = forms.ChoiceField(
                label=column.name,
                choices=[("", "Choose…"), *MEANINGS.items()],
                initial=column.field,
                required=False,
                help_text=column.example,
            )
        self.columns = [self[f"column_{place}"] for place in range(len(report.columns))]

    def options(self, before: ImportOptions) -> ImportOptions:
        """A column that was left as it was shown is not named, so the file's own headers go on deciding it."""
        changed = {
            field.name: self.cleaned_data[field.name] or None
            for field in self.settings
            if field.name in self.changed_data
        }
        chosen = dict(each.rpartition("=")[::2] for each in before.columns)
        chosen |= {
            str(field.label): self.cleaned_data[field.name] for field in self.columns if field.name in self.changed_data
        }
        present = {str(field.label) for field in self.columns if "sheet" not in changed}
        columns = [f"{header}={field}" for header, field in chosen.items() if field and header in present]
        return ImportOptions.model_validate(before.model_dump() | changed | {"columns": columns})


class ReviewImportAction(RowAction):
    name, label, symbol, is_primary, in_rows = "review", "Review", "checklist", True, True
    title, scope, form_class = "Review before importing", Scope.IMPORT, ReadingForm
    lead = "Nothing is stored until you choose Import. An import can be undone as a whole."
    template_name = "admin/erasure/import/review.html"

    @classmethod
    def applies_to(cls, row: Any) -> bool:
        """The file may hold private text, so only its sender sees it."""
        upload = row.upload if hasattr(row, "upload") else upload_of(row)
        is_own = row.member_id == current_viewer().actor.member_id
        return bool(is_own and upload and upload.status == Upload.Status.REVIEW)

    def refusal(self) -> str:
        return "This file does not wait for your review. Only whoever uploaded a file sees its records."

    @cached_property
    def upload(self) -> Upload:
        return Upload.objects.get(id=self.row.id)

    @cached_property
    def options_shown(self) -> ImportOptions:
        return ImportOptions.model_validate(self.upload.options | {"dry_run": False})

    @cached_property
    def preview(self) -> tuple[ImportReport, Problem | None]:
        return preview_upload(self.actor, self.upload, self.options_shown)

    def get_initial(self) -> dict[str, Any]:
        return self.options_shown.model_dump()

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"report": self.preview[0]}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        report, problem = self.preview
        return super().get_context_data(
            upload=self.upload,
            report=report,
            rejected=rejections(report),
            zone=self.options_shown.timezone,
            problem=problem and in_plain_words(problem.detail),
            stopped=self.upload.error and in_plain_words(self.upload.error),
            **kwargs,
        )

    def form_valid(self, form: Any) -> HttpResponse:
        self.form = form
        return super().form_valid(form)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        options, step = self.form.options(self.options_shown), self.request.POST.get("step")
        is_changed = options != self.options_shown
        if step not in ("import", "check") or is_changed or self.preview[1]:
            choose_options(self.actor, self.upload, options)
            if step in ("import", "check") and is_changed:
                messages.info(self.request, "Your choices have changed how the file is read. Look again, then go on.")
            return redirect(self.request.path)
        start_import(self.actor, self.upload, options.model_copy(update={"dry_run": step == "check"}))
        message = "A worker takes it from here. You can leave this page."
        return done(self.request, message, display.admin_url(Import(id=self.row.id)), messages.INFO)
