#!/usr/bin/env python3
"""The `memoryhub` command, run from a checkout."""

import os
import sys
from pathlib import Path

from memoryhub.cli import main

if __name__ == "__main__":
    environment = Path(__file__).resolve().parent / ".venv"
    python = environment / "bin" / "python"
    if sys.prefix == sys.base_prefix and python.exists():
        os.execv(python, [str(python), *sys.argv])
    main()
