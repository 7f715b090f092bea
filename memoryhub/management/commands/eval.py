import json
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from memories.evaluation.answers import ChatError, ChatExaminer
from memories.evaluation.corpus import CorpusError, read_corpus
from memories.evaluation.report import Report, as_text
from memories.index.embedders import EmbedderError
from memories.index.embedding import current_embedder
from memoryhub.management.base import ProductCommand


class Command(ProductCommand):
    help = "Measure recall on labelled questions. It needs no server and stores nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="MemoryHub's format (docs/recall.md), LoCoMo's or LongMemEval's")
        parser.add_argument("--ablate", action="store_true", help="also show what each ranking signal is worth")
        parser.add_argument("--no-answers", action="store_true", help="do not call the configured chat endpoint")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, file: Path, ablate: bool, no_answers: bool, **options: Any) -> None:
        examiner = None
        if settings.CHAT_URL and not no_answers:
            examiner = ChatExaminer(settings.CHAT_URL, settings.CHAT_MODEL, settings.CHAT_API_KEY)
        report = Report(current_embedder(), ablate=ablate, examiner=examiner)
        try:
            conversations = read_corpus(file)
            for number, conversation in enumerate(conversations, 1):
                self.stderr.write(f"Conversation {number} of {len(conversations)}", style_func=str)
                report.add(conversation)
        except (CorpusError, EmbedderError) as error:
            raise CommandError(error) from None
        except ChatError as error:
            raise CommandError(f"{error} Pass --no-answers to measure recall alone.") from None
        summary = report.summary()
        self.say(json.dumps(summary, indent=2) if options["json"] else as_text(summary))
