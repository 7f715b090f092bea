from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from memoryhub.api.problems import problem_response
from tenants.problems import Unavailable


def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "alive"})


def readyz(request: HttpRequest) -> HttpResponse:
    """Redis is not asked: durable writes and recall work without it."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT FROM tenants_tenant LIMIT 1")
    except DatabaseError:
        return problem_response(Unavailable("The database is not answering, or is not migrated."))
    return JsonResponse({"status": "ready"})
