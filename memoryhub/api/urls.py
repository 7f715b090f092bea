from django.urls import path

from memoryhub.api import health, openapi
from memoryhub.api.routes import catalogue_routes

urlpatterns = [
    *catalogue_routes(),
    path("v1/openapi.json", openapi.serve_document),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
]
