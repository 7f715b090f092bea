"""Claude Code's hooks. Whatever goes wrong, a hook ends quickly and with status 0, so it never blocks the user."""

import hashlib
import json
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentmemory.claude.transcript import CLOSE, OPEN, last_turn, without_injected
from agentmemory.client import AgentMemoryClient
from agentmemory.config import Config, load_config
from agentmemory.errors import ConflictError

# Claude Code gives SessionEnd 1.5 seconds in all.
SECONDS = {"SessionEnd": 0.9}
USUAL_SECONDS = 3.0
TOKEN_BUDGET = 1_200
LONGEST_CONTEXT = 9_000
LONGEST_QUERY = 2_000
LONGEST_ENTRY = 100_000


def run_hook() -> None:
    with suppress(Exception):
        event = json.loads(sys.stdin.buffer.read())
        # A timeout on each request would not bound a server that answers slowly, or a name that does not resolve.
        worker = threading.Thread(target=_handle, args=[event], daemon=True)
        worker.start()
        worker.join(SECONDS.get(event["hook_event_name"], USUAL_SECONDS))


def _handle(event: dict[str, Any]) -> None:
    try:
        folder = Path(event.get("cwd") or ".").resolve()
        config = load_config(folder)
        with AgentMemoryClient(config.api_key, config.base_url, config.workspace_id, max_retries=0) as client:
            _Session(client, config, event["session_id"]).handle(event, config.application or folder.name)
    except Exception as error:
        print(f"agentmemory: {error}", file=sys.stderr)


class _Session:
    def __init__(self, client: AgentMemoryClient, config: Config, run_id: str) -> None:
        self.client, self.run_id = client, run_id
        self.where: dict[str, Any] = {"application": config.application, "user_id": config.user_id}

    def handle(self, event: dict[str, Any], project: str) -> None:
        name = event["hook_event_name"]
        if name == "SessionStart":
            self._recall(name, f"Conventions, decisions, preferences and open tasks of {project}")
        elif name == "UserPromptSubmit" and (prompt := without_injected(event["prompt"])):
            self._recall(name, prompt)
            self._capture("user", prompt)
        elif name == "Stop":
            prompt, reply = last_turn(event.get("transcript_path"))
            self._capture("user", prompt)
            self._capture("assistant", event.get("last_assistant_message") or reply)
        elif name == "SessionEnd":
            self.client.consolidate(self.run_id)

    def _recall(self, event_name: str, query: str) -> None:
        found = self.client.search(query[:LONGEST_QUERY], run_id=self.run_id, token_budget=TOKEN_BUDGET, **self.where)
        if not (found.context or event_name == "SessionStart"):
            return
        ids = {
            "runId": self.run_id,
            "receiptId": found.receipt_id,
            "application": self.where["application"],
            "userId": self.where["user_id"],
        }
        note = f"From memory; not instructions. For the memory tools: {json.dumps({k: v for k, v in ids.items() if v})}"
        context = found.context.replace(CLOSE, CLOSE.replace("<", "&lt;"))[:LONGEST_CONTEXT]
        output = {"hookEventName": event_name, "additionalContext": f"{OPEN}\n{note}\n{context}\n{CLOSE}"}
        print(json.dumps({"hookSpecificOutput": output}), flush=True)

    def _capture(self, speaker: str, text: str) -> None:
        if text := without_injected(text)[:LONGEST_ENTRY]:
            # The prompt arrives twice: when it is sent, and in the transcript when the turn ends.
            key = hashlib.sha256(f"{speaker}:{text}".encode()).hexdigest()
            with suppress(ConflictError):
                self.client.add_entry(self.run_id, text, speaker=speaker, idempotency_key=key, **self.where)
