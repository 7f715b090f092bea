"""`agentmemory init`, `load` and `spool`."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from agentmemory.agents import CONFIG_VARIABLES, SERVER, SNIPPETS, configure
from agentmemory.claude.spool import Spool
from agentmemory.client import DEFAULT_URL, AgentMemoryClient
from agentmemory.config import (
    PROJECT_FILE,
    ConfigError,
    load_config,
    personal_file,
    personal_folder,
    project_folder,
    read_object,
    start_folder,
    write_object,
)


def init(options: Namespace) -> None:
    folder = Path.cwd()
    # All three are read before any is written, so that one that cannot be read changes nothing.
    project, claude, personal = map(read_object, (folder / PROJECT_FILE, folder / ".mcp.json", personal_file()))
    url = (options.url or project.get("baseUrl") or os.environ.get("AGENTMEMORY_BASE_URL") or DEFAULT_URL).rstrip("/")
    if not url.startswith(("http://", "https://")) or "@" in url:
        raise ConfigError("--url must start with http:// or https://, and hold no password.")
    given = {
        "workspaceId": options.workspace_id,
        "application": options.application,
        "agent": options.agent,
        "flags": options.flags,
    }
    project = {"application": folder.name, "agent": "claude", "flags": []} | project | {"baseUrl": url}
    project |= {name: value for name, value in given.items() if value}
    own = personal.setdefault("servers", {}).setdefault(url, {})
    api_key = options.key or os.environ.get("AGENTMEMORY_API_KEY")
    own |= {name: value for name, value in {"apiKey": api_key, "userId": options.user}.items() if value}
    if options.user == "":
        own.pop("userId", None)
    claude.setdefault("mcpServers", {}).setdefault("memoryhub", SERVER)

    write_object(personal_file(), personal, private=True)
    write_object(folder / PROJECT_FILE, project)
    write_object(folder / ".mcp.json", claude)
    print(
        f"Wrote {PROJECT_FILE} and registered the server with Claude Code in .mcp.json. Commit both: they hold no secret."
    )
    print(
        f"Your key for {url} is in {personal_file()}." if "apiKey" in own else "No key yet: run this again with --key."
    )
    for editor, snippet in SNIPPETS.items():
        print(f"\n{editor}:\n  {snippet}")


def load(options: Namespace) -> int:
    folder = _current_project()
    load_config(folder)
    project = read_object(folder / PROJECT_FILE)
    agent, flags = project.get("agent", "claude"), project.get("flags", [])
    if agent not in list(CONFIG_VARIABLES) or not (
        isinstance(flags, list) and all(isinstance(flag, str) for flag in flags)
    ):
        raise ConfigError(
            f"In {PROJECT_FILE}, `agent` must be one of {', '.join(CONFIG_VARIABLES)}, and `flags` a list of texts."
        )
    if (program := shutil.which(agent)) is None:
        raise ConfigError(f"`{agent}` is not on your PATH.")
    own = (
        personal_folder() / "projects" / f"{folder.name}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]}" / agent
    )
    own.mkdir(mode=0o700, parents=True, exist_ok=True)
    arguments = [*flags, *options.flags]
    print(f"Opening {shlex.join([agent, *arguments])}", file=sys.stderr, flush=True)
    os.chdir(folder)
    environment = os.environ | configure(agent, own)
    if os.name == "posix":
        os.execve(program, [agent, *arguments], environment)
    return subprocess.call([program, *arguments], env=environment)


def spool(options: Namespace) -> None:
    folder = _current_project()
    config = load_config(folder)
    own = Spool(folder, config)
    if options.clear:
        for path in own.waiting():
            path.unlink(missing_ok=True)
    elif options.deliver:
        with AgentMemoryClient(config.api_key, config.base_url, config.workspace_id) as client:
            own.deliver(client)
    print(f"Waiting for {config.base_url}: {len(own.waiting())}, in {own.folder}")
    if own.refusal:
        print(f"Last refused with: {own.refusal}")


def _current_project() -> Path:
    folder = project_folder(start_folder())
    if folder is None:
        raise ConfigError(f"There is no {PROJECT_FILE} here or above. Run `agentmemory init`.")
    return folder
