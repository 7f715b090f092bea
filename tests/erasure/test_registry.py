import re
from pathlib import Path

from django.apps import apps

from erasure.export.tables import EXPORTED, LEFT_OUT
from erasure.registry import LIBRARY_APPS, REDIS_FAMILIES, TABLES, columns_pointing_at_memories
from memories.sessions import index, store

ROOT = Path(__file__).parents[2]


def test_every_stored_field_is_classified_once():
    stored = {
        model._meta.label: sorted({field.attname for field in model._meta.concrete_fields} - {"id", "tenant_id"})
        for model in apps.get_models()
        if model._meta.app_label not in LIBRARY_APPS and not model._meta.proxy
    }
    assert stored == {label: sorted(fields.names()) for label, fields in TABLES.items()}


def test_all_content_is_exported_or_left_out_for_a_reason():
    exported = {table.label: table.fields for table in EXPORTED.values()}
    for label, fields in TABLES.items():
        if label not in LEFT_OUT:
            assert set(f"{fields.content} {fields.identifiers}".split()) <= set(exported.get(label, ())), label


def test_scan_is_told_how_to_search_every_table_with_content_or_names():
    # Terms are found by their passages, keys by their person, phrases by what they quote; no chunk outlives its upload.
    searched = {table for _, table, _ in columns_pointing_at_memories()}
    searched |= {"memories_term", "tenants_credential", "memories_uploadchunk", "memories_checkphrase"}
    for label, fields in TABLES.items():
        if fields.content or fields.identifiers:
            assert (
                fields.written or fields.needed or fields.people or apps.get_model(label)._meta.db_table in searched
            ), label


def test_every_redis_key_family_is_classified():
    sources = [
        path.read_text()
        for app in ("memoryhub", "erasure", "consolidation", "memories", "tenants")
        for path in (ROOT / app).rglob("*.py")
    ]
    named = {name for source in sources for name in re.findall(r"(?<!def )tenant_key\([\w.()]+, ([\w\"-]+)", source)}
    # The verifying scan goes through the registry's own families.
    named.remove("family")
    constants = vars(index) | vars(store)
    assert {name.strip('"') if name.startswith('"') else constants[name] for name in named} == set(REDIS_FAMILIES)
