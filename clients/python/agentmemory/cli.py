"""The `agentmemory` command."""

import asyncio
import sys
from argparse import ArgumentParser
from pathlib import Path

from agentmemory import project
from agentmemory.claude.hooks import run_hook
from agentmemory.config import ConfigError, load_config


def main() -> None:
    # Before any parsing: a usage error exits with 2, which tells Claude Code to block the prompt.
    if sys.argv[1:2] == ["hook"]:
        return run_hook()
    options = _parser().parse_args()
    try:
        if options.command == "mcp":
            from agentmemory.stdio import serve

            return asyncio.run(serve(load_config(Path.cwd()), options.toolset))
        sys.exit(project.load(options) if options.command == "load" else project.init(options))  # type: ignore[func-returns-value]
    except (ConfigError, OSError) as error:
        sys.exit(f"agentmemory: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="agentmemory", description="Connects coding agents to MemoryHub.")
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("mcp", help="serve MCP over stdin and stdout")
    serve.add_argument("--toolset", default="default", choices=["default", "full", "palace"])
    init = commands.add_parser("init", help="set this project up")
    init.add_argument("--url", help="the service's address")
    init.add_argument("--key", help="kept in your personal settings; default: AGENTMEMORY_API_KEY")
    init.add_argument("--user", help="your userId, also personal")
    init.add_argument("--workspace-id")
    init.add_argument("--application", help="default: the folder's name")
    init.add_argument("--agent", choices=project.CONFIG_VARIABLES, help="what `load` opens; default: claude")
    init.add_argument("flags", nargs="*", help="after --, the flags with which `load` opens it")
    load = commands.add_parser("load", help="open the project's agent in a configuration of your own")
    load.add_argument("flags", nargs="*", help="after --, more flags")
    commands.add_parser("hook", help="answer a Claude Code hook event on stdin")
    return parser
