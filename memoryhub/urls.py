from django.urls import include, path

from memoryhub.api import openapi

urlpatterns = [
    path("", include("memoryhub.api.urls")),
    path("docs/", openapi.serve_explorer),
]

handler404 = "memoryhub.api.problems.not_found"
