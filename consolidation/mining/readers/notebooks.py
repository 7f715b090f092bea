"""Converts a Jupyter notebook to Markdown: its text, its code, and what the code printed."""

from typing import Any

from consolidation.mining.readers.tables import fence_for
from consolidation.mining.splitting.blocks import place_mark

LONGEST_OUTPUT = 2_000


def from_notebook(notebook: dict[str, Any]) -> str:
    parts = []
    for number, cell in enumerate(notebook["cells"], 1):
        parts.append(place_mark("cell", number))
        if cell["cell_type"] == "markdown":
            parts.append("".join(cell["source"]))
            continue
        outputs = (each.get("text") or each.get("data", {}).get("text/plain", "") for each in cell.get("outputs", []))
        printed = ("".join(output)[:LONGEST_OUTPUT] for output in outputs)
        # "<Figure size 640x480>" stands for a picture.
        parts += map(_fenced, ["".join(cell["source"]), *(text for text in printed if not text.startswith("<"))])
    return "\n\n".join(parts)


def _fenced(text: str) -> str:
    fence = fence_for(text)
    return f"{fence}\n{text.rstrip()}\n{fence}"
