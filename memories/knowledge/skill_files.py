"""SKILL.md: YAML front matter, then the prompt."""

import json
import re
from typing import Any

import yaml

from tenants.problems import Invalid

FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$\n?(?:[ \t]*\n)*", re.DOTALL | re.MULTILINE)


def write_skill_file(front_matter: dict[str, Any], text: str) -> str:
    return f"---\n{yaml.safe_dump(front_matter, allow_unicode=True, sort_keys=False, width=10_000)}---\n\n{text}"


def read_skill_file(content: str, folder_name: str) -> dict[str, Any]:
    """The arguments of `put_skill`."""
    found = FRONT_MATTER.match(content)
    try:
        if found and any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(found[1])):
            raise Invalid("The front matter uses a YAML alias; write its value out.")
        fields = json.loads(json.dumps(yaml.safe_load(found[1]) or {}, default=str)) if found else {}
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise Invalid(f"The front matter is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(fields, dict):
        raise Invalid("The front matter must be lines of `field: value`.")
    return {
        "name": str(fields.pop("name", None) or folder_name),
        "description": str(fields.pop("description", None) or ""),
        "frontMatter": fields,
        "text": content[found.end() :] if found else content,
    }
