"""The `agentmemory` command."""

import asyncio
import os
import sys
from argparse import ArgumentParser

from agentmemory import project
from agentmemory.agents import CONFIG_VARIABLES
from agentmemory.claude.hooks import run_hook
from agentmemory.config import PROJECT_VARIABLE, ConfigError, load_config, opted_in_project, start_folder
from agentmemory.errors import AgentMemoryError


def main() -> None:
    # Before any parsing: a usage error exits with 2, which tells Claude Code to block the prompt.
    if sys.argv[1:2] == ["hook"]:
        return run_hook()
    options = _parser().parse_args()
    try:
        if options.command == "mcp":
            try:
                from agentmemory.stdio import serve, serve_no_tools
            except ImportError:
                # The SDK also installs beside version 1, which CrewAI needs.
                sys.exit(
                    "agentmemory: this needs version 2 of the package `mcp`. Install the SDK with its [mcp] extra."
                )
            # The plugin starts this in every project, and names the folder.
            if os.environ.get(PROJECT_VARIABLE) and not opted_in_project(start_folder()):
                return asyncio.run(serve_no_tools())
            return asyncio.run(serve(load_config(start_folder()), options.toolset))
        sys.exit({"init": project.init, "load": project.load, "spool": project.spool}[options.command](options))
    except (AgentMemoryError, ConfigError, OSError) as error:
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
    init.add_argument(
        "--user", help="your userId, which keeps your sessions from the team's recall; empty, to unset it"
    )
    init.add_argument("--workspace-id")
    init.add_argument("--application", help="default: the folder's name")
    init.add_argument("--agent", choices=CONFIG_VARIABLES, help="what `load` opens; default: claude")
    init.add_argument("flags", nargs="*", help="after --, the flags with which `load` opens it")
    load = commands.add_parser("load", help="open the project's agent in a configuration of your own")
    load.add_argument("flags", nargs="*", help="after --, more flags")
    spool = commands.add_parser("spool", help="show what Claude Code's hooks have yet to deliver for this project")
    actions = spool.add_mutually_exclusive_group()
    actions.add_argument("--deliver", action="store_true", help="send it now")
    actions.add_argument("--clear", action="store_true", help="delete it unsent")
    commands.add_parser("hook", help="answer a Claude Code hook event on stdin")
    return parser
