"""The `memoryhub` command: Django's management commands under the product's name."""

import os
import sys


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    try:
        execute_from_command_line(["memoryhub", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(f"memoryhub: {error}")
