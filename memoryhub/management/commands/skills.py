import re
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from memories.decoding import decode
from memories.knowledge.skill_files import read_skill_file
from memories.knowledge.skills import PutSkill, list_skills, put_skill
from memoryhub.management.base import ProductCommand, acting_agent, add_writing_arguments
from memoryhub.management.files import written_whole
from tenants.actor import Actor
from tenants.paging import Paged
from tenants.problems import Invalid
from tenants.schema import parse

FILE_NAME = "SKILL.md"


class Command(ProductCommand):
    help = "Read skills from SKILL.md folders, or write them to such folders."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["import", "export"])
        parser.add_argument("folder", type=Path, help="such as .claude/skills")
        add_writing_arguments(parser)

    def handle(self, *args: Any, action: str, folder: Path, **options: Any) -> None:
        try:
            (self._import if action == "import" else self._export)(acting_agent(options), folder)
        except OSError as error:
            raise CommandError(f"Cannot use {error.filename}: {error.strerror}.") from None

    def _import(self, actor: Actor, folder: Path) -> None:
        files = (
            [folder]
            if folder.is_file()
            else sorted(path for path in folder.rglob("*") if path.name.lower() == FILE_NAME.lower())
        )
        if not files:
            raise CommandError(f"There is no {FILE_NAME} under {folder}.")
        skills: dict[str, PutSkill] = {}
        for file in files:
            try:
                skill = parse(PutSkill, read_skill_file(decode(file.read_bytes()), file.resolve().parent.name))
            except Invalid as problem:
                raise CommandError(f"{file}: {problem.detail}") from None
            if skills.setdefault(skill.name, skill) is not skill:
                raise CommandError(f"{file}: another file here has the name {skill.name} too.")
        for file, skill in zip(files, skills.values(), strict=True):
            stored = put_skill(actor, skill)
            notes = [f"; redacted: {finding.rule}" for finding in stored.redactions]
            if file != folder and len(list(file.parent.iterdir())) > 1:
                notes.append("; the other files in its folder are not stored")
            self.say(f"{stored.name}: version {stored.version}{''.join(notes)}")

    def _export(self, actor: Actor, folder: Path) -> None:
        cursor = None
        while True:
            page = list_skills(actor, Paged(cursor=cursor))
            for skill in page.items:
                # A skill that was written as a plain memory may have any key.
                home = folder / re.sub(r"^\W|[^\w .-]", "_", skill.name or "")[:64]
                home.mkdir(parents=True, exist_ok=True)
                with written_whole(home / FILE_NAME) as draft:
                    draft.write_text(skill.as_file(), encoding="utf-8")
                self.say(f"{home / FILE_NAME}: version {skill.version}")
            if not (cursor := page.next_cursor):
                return
