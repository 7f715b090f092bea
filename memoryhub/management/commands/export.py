import shutil
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from erasure.export.writing import export_workspace
from memoryhub.management.base import ProductCommand, add_workspace_arguments, named_workspace
from memoryhub.management.files import written_whole


class Command(ProductCommand):
    help = "Write all that a workspace holds to one SQLite file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        add_workspace_arguments(parser)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        actor = named_workspace(options)
        with written_whole(file) as draft, export_workspace(actor) as export, draft.open("wb") as copy:
            shutil.copyfileobj(export, copy)
        self.say(f"Wrote {file} ({file.stat().st_size:,} bytes).")
