from django.urls import path

from memoryhub.api import health, openapi
from memoryhub.api.routes import catalogue_routes
from memoryhub.observe.metrics import serve_metrics

urlpatterns = [
    *catalogue_routes(),
    path("v1/openapi.json", openapi.serve_document),
    path("healthz", health.healthz),
    path("metrics", serve_metrics),
    path("readyz", health.readyz),
]
