"""Background work: whether workers keep up, and what failed."""

from typing import Any

from django import forms
from django.http import HttpResponse

from memoryhub.console.fields import any_of
from memoryhub.console.pages import PAGE_SIZE, Action, Page, route
from tenants.jobs.health import queue_health
from tenants.jobs.retry import retry_job
from tenants.models import Job, Scope
from tenants.schema import ById


class JobFilters(forms.Form):
    status = any_of(Job.Status.choices)


@route("jobs/", "jobs")
class Jobs(Page):
    title, section, template, filter_class = "Jobs", "jobs", "console/jobs.html", JobFilters
    lead = "This tenant's background work, and the workers that take it."

    def context(self) -> dict[str, Any]:
        jobs = Job.objects.filter(status=self.wanted["status"]) if self.wanted.get("status") else Job.objects.all()
        return self.paged(jobs, "created_at") | {
            "queues": queue_health([self.actor.tenant_id]),
            "failed": Job.objects.filter(status=Job.Status.FAILED).order_by("-created_at")[:PAGE_SIZE],
        }


@route("jobs/<uuid:id>/retry/", "retry_job")
class Retry(Action):
    title, button, section, scope = "Retry this job", "Retry now", "jobs", Scope.FORGET

    def load(self) -> None:
        self.job = self.one(Job.objects.all())
        self.lead = f"Its last attempt ended with: {self.job.error}"

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        retry_job(self.actor, ById(id=self.job.id))
        return self.done("The job is queued again.", "jobs")
