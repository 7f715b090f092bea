from django.db import migrations

# A label is a memory's kind, its topic, one of its tags, or a plain value at the top of its metadata. Each is a posting
# of weight 0, so that a filter finds its few memories without a scan. memories/index/labels.py is the other half.
FUNCTIONS = """
    CREATE OR REPLACE FUNCTION memories_label(name text, value jsonb) RETURNS integer
    LANGUAGE sql STABLE PARALLEL SAFE AS $$
        SELECT ('x' || encode(substr(sha256(convert_to(
            name || '=' || CASE jsonb_typeof(value) WHEN 'number' THEN trim_scale(value::numeric)::text ELSE value::text END,
            'UTF8'
        )), 1, 4), 'hex'))::bit(32)::integer
    $$;

    CREATE OR REPLACE FUNCTION memories_labels(kind text, topic text, tags text[], metadata jsonb) RETURNS SETOF integer
    LANGUAGE sql STABLE PARALLEL SAFE AS $$
        WITH plain AS (
            SELECT key, value FROM jsonb_each(CASE jsonb_typeof(metadata) WHEN 'object' THEN metadata END)
            WHERE jsonb_typeof(value) NOT IN ('object', 'array')
        )
        SELECT memories_label(name, value) FROM (
            SELECT 'kind', to_jsonb(kind)
            UNION ALL SELECT 'topic', to_jsonb(topic) WHERE topic <> ''
            UNION ALL SELECT 'tag', to_jsonb(unnest(tags))
            UNION ALL SELECT 'metadata.' || key, value FROM plain WHERE (SELECT count(*) FROM plain) <= 32
            UNION ALL SELECT 'metadata', '"unindexed"' WHERE (SELECT count(*) FROM plain) > 32
        ) label (name, value)
    $$;

    CREATE OR REPLACE FUNCTION memories_relabel() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        DELETE FROM memories_term
        WHERE passage_id = ANY(ARRAY(SELECT id FROM memories_passage WHERE memory_id = NEW.id)) AND weight = 0;
        INSERT INTO memories_term (tenant_id, passage_id, hash, weight, workspace_id, subject_id)
        SELECT passage.tenant_id, passage.id, label, 0, passage.workspace_id, passage.subject_id
        FROM memories_passage passage, memories_labels(NEW.kind, NEW.topic, NEW.tags, NEW.metadata) label
        WHERE passage.memory_id = NEW.id
        ON CONFLICT DO NOTHING;
        RETURN NULL;
    END
    $$;

    CREATE TRIGGER relabel AFTER UPDATE OF kind, topic, tags, metadata ON memories_memory FOR EACH ROW
    WHEN ((OLD.kind, OLD.topic, OLD.tags, OLD.metadata) IS DISTINCT FROM (NEW.kind, NEW.topic, NEW.tags, NEW.metadata))
    EXECUTE FUNCTION memories_relabel();
"""

LABEL_STORED_MEMORIES = """
    INSERT INTO memories_term (tenant_id, passage_id, hash, weight, workspace_id, subject_id)
    SELECT passage.tenant_id, passage.id, label, 0, passage.workspace_id, passage.subject_id
    FROM memories_passage passage JOIN memories_memory memory ON memory.id = passage.memory_id,
        memories_labels(memory.kind, memory.topic, memory.tags, memory.metadata) label
    ON CONFLICT DO NOTHING
"""

UNDO = [
    "DROP FUNCTION memories_relabel, memories_labels, memories_label CASCADE",
    "DELETE FROM memories_term WHERE weight = 0",
]


class Migration(migrations.Migration):

    dependencies = [
        ('memories', '0012_checks'),
    ]

    operations = [
        migrations.RunSQL([FUNCTIONS, LABEL_STORED_MEMORIES], UNDO),
    ]
