"""The `memoryhub` command: Django's management commands under the product's name."""

import os
import sys
import textwrap

from memoryhub import __version__

ASKS_FOR_HELP: tuple[list[str], ...] = ([], ["help"], ["--help"], ["-h"])


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    try:
        if sys.argv[1:] in ASKS_FOR_HELP:
            sys.stdout.write(overview())
        elif sys.argv[1:] in (["--version"], ["version"]):
            print(__version__)
        else:
            execute_from_command_line(["memoryhub", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(f"memoryhub: {error}")


def overview() -> str:
    """The product's own commands. Django's list would bury them among fifty others, and say nothing of any."""
    import django
    from django.core.management import get_commands, load_command_class

    django.setup()
    lines = [
        textwrap.fill(
            load_command_class(app, name).help, 100, initial_indent=f"  {name:16}", subsequent_indent=" " * 18
        )
        for name, app in sorted(get_commands().items())
        if app == "memoryhub"
    ]
    more = "`memoryhub COMMAND --help` gives a command's options. `memoryhub help --commands` also lists Django's."
    return "\n".join(["usage: memoryhub COMMAND [options]", "", *lines, "", more, ""])
