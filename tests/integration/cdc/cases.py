"""The database, the changes and the connector settings that Debezium and Culvert both get."""

from cdc import transform

# Column types, each with the values of successive rows. A table gets NULL where a list runs out.
TYPES = {
    "numbers": {
        "bool": ["true", "false"],
        "int2": ["-32768", "32767"],
        "int4": ["-2147483648", "7"],
        "int8": ["-9223372036854775808", "9223372036854775807"],
        "oid": ["4294967295", "0"],
        "float4": ["1.1", "-3.4e38", "NaN", "Infinity", "1e-45"],
        "float8": ["0.1", "1e300", "NaN", "-Infinity", "-0"],
        "numeric(12,3)": ["-12.5", "0", "123456789.123", "NaN"],
        "numeric(40,0)": ["1234567890123456789012345678901234567890", "-128"],
        "numeric(5,-2)": ["12300"],
        "numeric": ["1.500", "1000", "-0.00000001", "NaN", "Infinity", "-Infinity", "0.00"],
        "money": ["1234567.89", "-0.05", "0"],
    },
    "times": {
        "date": ["2024-02-29", "1969-07-20", "infinity", "-infinity", "0001-01-01"],
        "time": ["13:14:15.123456", "00:00", "23:59:59.999999", "24:00:00"],
        "time(0)": ["13:14:15"],
        "time(3)": ["13:14:15.12"],
        "timetz": ["13:14:15.5+02", "00:30:00+05:30", "23:00:00.000123-08", "24:00Z"],
        "timestamp": ["2024-02-29 13:14:15.123456", "1969-12-31 23:59:59.9995", "infinity"],
        "timestamp(0)": ["2024-02-29 13:14:15", "-infinity", "infinity"],
        "timestamp(3)": ["1901-02-03 04:05:06.7"],
        "timestamptz": ["2024-02-29 13:14:15.12+02", "1970-01-01Z", "infinity", "-infinity"],
        "timestamptz(0)": ["2024-02-29 13:14:15Z", "12024-02-29 13:14:15Z"],
        "timestamptz(3)": ["2024-02-29 13:14:15.1Z", "2024-02-29 13:14:00Z"],
        "interval": ["1 year 2 mons 3 days 04:05:06.78", "-1 day 2 hours", "0", "-00:01:00.5"],
        "interval(3)": ["1.001 s", "100000 hours 8.29 s", "-2 years -3 months"],
    },
    "texts": {
        "text": ["tab\there\nline \\ 'é' 😀 \r\b\f\v", "", "\\N"],
        "varchar(9)": ["short"],
        "char(5)": ["ab"],
        '"char"': ["x"],
        "citext": ["MiXed"],
        "uuid": ["A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"],
        "json": ['{"b": 1,  "a": [true]}'],
        "jsonb": ['{"b": 1,  "a": [true]}'],
        "xml": ["<a>b</a>"],
        "hstore": ['b=>1, "a key"=>NULL, c=>"q\\"uote", zebra=>x', ""],
        "ltree": ["top.science"],
        "tsvector": ["fat:2 cat:3"],
        "mood": ["ok", "very, happy"],
        "inet": ["192.168.0.1/24", "::1"],
        "cidr": ["10.0.0.0/8"],
        "macaddr": ["08:00:2b:01:02:03"],
        "macaddr8": ["08:00:2b:01:02:03:04:05"],
        "int4range": ["[1,5]", "empty"],
        "int8range": ["(,5)"],
        "numrange": ["[1.5,2.50)"],
        "daterange": ["[2024-01-01,2024-02-01)"],
        "tsrange": ["[2024-01-01 10:00,infinity)"],
        "tstzrange": ["[2024-01-01 10:00+02,2024-01-02Z)"],
    },
    "binaries": {
        "bytea": ["\\x00fbff10", ""],
        "bit(1)": ["1", "0"],
        "bit(12)": ["100000000011", "000000000001", "000000000000"],
        "varbit(20)": ["101", ""],
        "varbit": ["1000000001"],
        "point": ["(1.5,-2)"],
        "box": ["(2,3),(0,1)"],
        "lseg": ["[(0,1),(2,3)]"],
        "path": ["[(0,1),(2,3),(4,5)]", "((0,1),(2,3),(4,5))"],
        "polygon": ["((0,0),(2,0),(1,1))"],
        "circle": ["<(1,2),3.5>"],
        "line": ["{1,-1,0.5}"],
        "geometry": ["0101000020E6100000000000000000F03F0000000000000040"],
        "geography": ["0101000000000000000000F03F0000000000000040"],
        "vector": ["[1,2.5,-3e-05]"],
        "halfvec": ["[1,2.5]"],
        "sparsevec": ["{1:1.5,3:2,20:7}/25", "{}/3"],
    },
    "others": {
        "positive": ["5"],
        "price": ["9.5"],
        "code": ["abc"],
        "moment": ["2024-02-29 13:14:15.12"],
        "pair": ["(1,x)"],
        "pg_lsn": ["16/B374D848"],
        "tsquery": ["fat & cat"],
        "int4multirange": ["{[1,3)}"],
        "interval[]": ["{1 day}"],
        "tsvector[]": ["{fat}"],
        "pair[]": ['{"(1,x)"}'],
        "positive[]": ["{5}"],
        "numbers_list": ["{5}"],
    },
    "arrays": {
        "int2[]": ["{1,NULL}", "{}"],
        "int4[]": ["[0:1]={1,2}"],
        "int8[]": ["{1}"],
        "oid[]": ["{1}"],
        "bool[]": ["{t,f}"],
        "float4[]": ["{1.1}"],
        "float8[]": ["{1.1,NaN}"],
        "numeric(6,2)[]": ["{1.5,NULL}"],
        "numeric[]": ["{1.50,20}"],
        "text[]": ['{a,"b c","NULL",NULL,"q\\"\\\\",""}'],
        "varchar(5)[]": ["{a}"],
        "char(3)[]": ["{a}"],
        "citext[]": ["{Aa}"],
        "date[]": ["{2024-02-29}"],
        "time[]": ["{13:14:15.5}"],
        "timetz[]": ["{13:14:15.5+02}"],
        "timestamp[]": ['{"2024-02-29 13:14:15.5"}'],
        "timestamp(3)[]": ['{"2024-02-29 13:14:15.5"}'],
        "timestamptz[]": ['{"2024-02-29 13:14:15.5Z"}'],
        "uuid[]": ["{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}"],
        "jsonb[]": ['{"{\\"a\\": 1}"}'],
        "bytea[]": ['{"\\\\x00ff"}'],
        "inet[]": ["{10.0.0.1}"],
        "int4range[]": ['{"[1,3)"}'],
        "mood[]": ["{ok,sad}"],
        "hstore[]": ['{"a=>1"}'],
        "ltree[]": ["{a.b}"],
    },
}


def literal(text):
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"


def create(table):
    columns = ", ".join(f"c{number} {kind}" for number, kind in enumerate(TYPES[table]))
    return f"CREATE TABLE {table} (id int PRIMARY KEY, {columns});"


def fill(table, first):
    lists = TYPES[table].values()
    rows = [
        [str(first + row), *(literal(each[row] if row < len(each) else None) for each in lists)]
        for row in range(max(map(len, lists)) + 1)
    ]
    return f"INSERT INTO {table} VALUES " + ", ".join(f"({', '.join(row)})" for row in rows) + ";"


# Too long and too random to stay in its row.
LONG = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 80) n)"

# Types of PostGIS and pgvector are known by their names, and read from their text.
STAND_INS = "".join(
    f"""CREATE TYPE {name};
        CREATE FUNCTION {name}_in(cstring) RETURNS {name} STRICT LANGUAGE internal AS 'textin';
        CREATE FUNCTION {name}_out({name}) RETURNS cstring STRICT LANGUAGE internal AS 'textout';
        CREATE TYPE {name} (INPUT = {name}_in, OUTPUT = {name}_out, LIKE = text);"""
    for name in ("geometry", "geography", "vector", "halfvec", "sparsevec")
)

DATABASE = f"""
{STAND_INS}
CREATE DOMAIN numbers_list AS int[];
CREATE EXTENSION hstore; CREATE EXTENSION citext; CREATE EXTENSION ltree;
CREATE TYPE mood AS ENUM ('sad', 'ok', 'very, happy');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN price AS numeric(8,2);
CREATE DOMAIN code AS varchar(5);
CREATE DOMAIN moment AS timestamp(3);
{"".join(create(table) + fill(table, 1) for table in TYPES)}

CREATE TABLE defaults (
    id serial PRIMARY KEY, big bigint GENERATED ALWAYS AS IDENTITY, a int DEFAULT -5,
    b text NOT NULL DEFAULT 'it''s', c numeric(6,2) DEFAULT 1.5, d numeric DEFAULT 2.5,
    e bool DEFAULT true, f date DEFAULT '2024-02-29', g timestamp DEFAULT '2024-02-29 01:02:03',
    h timestamptz NOT NULL DEFAULT now(), i uuid DEFAULT gen_random_uuid(), j jsonb DEFAULT '{{}}',
    k mood DEFAULT 'ok', l float8 DEFAULT 1.5, m time DEFAULT '01:02:03',
    n interval DEFAULT '1 day', o int[] DEFAULT '{{1}}', p bytea DEFAULT 'x', q int DEFAULT 1 + 2,
    r varchar(5) DEFAULT NULL, s timestamp(3) DEFAULT CURRENT_TIMESTAMP, t bit(3) DEFAULT B'101',
    u date DEFAULT CURRENT_DATE, v text DEFAULT md5('x'), w timestamptz DEFAULT '2024-02-29Z',
    x positive DEFAULT 3, y int8 DEFAULT 9223372036854775807);
INSERT INTO defaults DEFAULT VALUES;

CREATE TABLE required (
    a text NOT NULL, b int NOT NULL, c bool NOT NULL, d numeric(6,2) NOT NULL, e numeric NOT NULL,
    f date NOT NULL, g timestamp NOT NULL, h timestamptz NOT NULL, i uuid NOT NULL,
    j jsonb NOT NULL, k mood NOT NULL, l bytea NOT NULL, m int[] NOT NULL, n interval NOT NULL,
    o float8 NOT NULL, p time NOT NULL, q timetz NOT NULL, r money NOT NULL, s hstore NOT NULL,
    t int NOT NULL DEFAULT 9, u int DEFAULT 8, second int, first text, PRIMARY KEY (first, second));

CREATE TABLE plain (id int PRIMARY KEY, name text, secret text);
CREATE TABLE whole (id int PRIMARY KEY, name text, long text);
ALTER TABLE whole REPLICA IDENTITY FULL;
CREATE TABLE keyless (id int, name text);
ALTER TABLE keyless REPLICA IDENTITY FULL;
CREATE TABLE indexed (id int PRIMARY KEY, email text NOT NULL UNIQUE, name text);
ALTER TABLE indexed REPLICA IDENTITY USING INDEX indexed_email_key;
CREATE TABLE uniq (email text NOT NULL UNIQUE, name text);
ALTER TABLE uniq REPLICA IDENTITY USING INDEX uniq_email_key;
CREATE TABLE toasted (
    id int PRIMARY KEY, n int, a text, b bytea, c jsonb, d text[], e int[], f hstore, g uuid[]);
CREATE SCHEMA "Odd-one";
CREATE TABLE "Odd-one"."1 ""x"" y" ("the id" int PRIMARY KEY, "2nd'; --" text);
CREATE TABLE empty (id int PRIMARY KEY);
CREATE SCHEMA apart;
CREATE TABLE apart.parted (id int PRIMARY KEY, name text) PARTITION BY RANGE (id);
CREATE TABLE parted_low PARTITION OF apart.parted FOR VALUES FROM (0) TO (100);
CREATE TABLE parted_high PARTITION OF apart.parted FOR VALUES FROM (100) TO (200);
CREATE TABLE outbox (
    id uuid PRIMARY KEY, aggregatetype text NOT NULL, aggregateid text NOT NULL, type text,
    payload jsonb, at timestamp, part int DEFAULT 0);
CREATE TABLE private (id int PRIMARY KEY, a text, b varchar(9), c text, d varchar(9), e bytea);

INSERT INTO plain VALUES (1, 'one', 'hush'), (2, 'two', NULL), (3, 'three', 'hush');
INSERT INTO whole VALUES (1, 'one', {LONG});
INSERT INTO private VALUES (1, 'é 😀', 'é 😀', 'long enough', 'é😀cdef', 'bytes'),
    (2, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox VALUES (gen_random_uuid(), 'order', '1', 'old', '{{}}');
INSERT INTO keyless VALUES (1, 'one'), (2, 'two');
INSERT INTO indexed VALUES (1, 'a@example.com', 'a');
INSERT INTO uniq VALUES ('a@example.com', 'a');
INSERT INTO "Odd-one"."1 ""x"" y" VALUES (1, 'x');
"""

EXTERNAL = ", ".join(f"ALTER {column} SET STORAGE EXTERNAL" for column in "abcdefg")
SERIES = "FROM generate_series(1, 600) n"

# A transaction each.
CHANGES = [
    "".join(fill(table, 101) for table in TYPES),
    "INSERT INTO defaults DEFAULT VALUES; INSERT INTO defaults (a, k) VALUES (NULL, NULL)",
    """INSERT INTO required VALUES ('a', 1, true, 1, 1, '2024-01-01', '2024-01-01', '2024-01-01Z',
       gen_random_uuid(), '1', 'ok', 'x', '{1}', '1 day', 1, '01:00', '01:00Z', 1, 'a=>1', 1, 1, 2,
       'k'); DELETE FROM required""",
    "UPDATE plain SET name = 'uno' WHERE id = 1; DELETE FROM plain WHERE id = 2",
    "UPDATE plain SET id = 20 WHERE id = 3",
    "UPDATE whole SET name = 'uno'; UPDATE whole SET name = name; UPDATE whole SET id = 2",
    "DELETE FROM whole",
    "UPDATE keyless SET name = 'uno' WHERE id = 1; DELETE FROM keyless WHERE id = 2",
    "UPDATE indexed SET name = 'b'; UPDATE uniq SET email = 'b@example.com'; DELETE FROM uniq",
    f"""ALTER TABLE toasted {EXTERNAL};
        INSERT INTO toasted SELECT 1, 1, {LONG}, {LONG}::bytea, to_jsonb({LONG}), ARRAY[{LONG}],
          array_agg(n), hstore('k', {LONG}), array_agg(md5(n::text)::uuid) {SERIES}""",
    "UPDATE toasted SET n = 2",
    """INSERT INTO "Odd-one"."1 ""x"" y" VALUES (2, 'y')""",
    "INSERT INTO apart.parted VALUES (1, 'low'), (101, 'high')",
    "UPDATE apart.parted SET id = 102 WHERE id = 1",
    "INSERT INTO private SELECT id + 2, a, b, c, d, e FROM private",
    """INSERT INTO outbox VALUES
       (gen_random_uuid(), 'order', '7', 'made',
        '{"n": 1, "big": 5000000000, "f": 1.5, "no": null, "none": [], "in": {"s": "x", "t": true},
          "ints": [1, null], "lines": [{"a": 1}, {"a": 2}]}', '2021-02-03 04:05:06.789'),
       (gen_random_uuid(), 'order', '8', NULL, NULL, NULL),
       (gen_random_uuid(), 'order', '9', 'seen', '"text"', NULL);
       UPDATE outbox SET type = 'x' WHERE aggregateid = '9'; DELETE FROM outbox""",
    "TRUNCATE keyless, whole",
    """SELECT pg_replication_origin_create('upstream');
       SELECT pg_replication_origin_session_setup('upstream');
       SELECT pg_replication_origin_xact_setup('0/ABC', '2024-02-29Z');
       INSERT INTO plain VALUES (30, 'from afar')""",
]

# Made once both have caught up, since each reads the catalog as it is when a change arrives.
# Each definition commits by itself: Debezium may look before its transaction shows in the catalog.
LATER_CHANGES = [
    "ALTER TABLE plain ADD extra numeric(4,1) NOT NULL DEFAULT 2.5",
    "UPDATE plain SET name = 'all'",
    "ALTER TABLE indexed DROP name, ALTER id TYPE bigint",
    "UPDATE indexed SET email = email",
    "CREATE TABLE late (id int PRIMARY KEY, how mood)",
    "INSERT INTO late VALUES (1, 'ok')",
    "SELECT pg_logical_emit_message(false, 'alone', 'a')",
    "SELECT pg_logical_emit_message(true, 'along', 'b'); UPDATE plain SET name = 'again'",
]
LAST_CHANGES = [
    "ALTER TYPE mood ADD VALUE 'meh' BEFORE 'ok'",
    "INSERT INTO late VALUES (2, 'meh')",
]

# Ends each round. Every variant sends it on.
MARKER = """INSERT INTO outbox VALUES (gen_random_uuid(), 'round', '0', 'over', '{"n": 0}')
            RETURNING xmin::text::bigint"""

TIMES = "public.(times|arrays|defaults|required|outbox)"
ROWS = "public.(plain|whole|keyless|defaults|outbox)"


def unwrap(settings):
    both = {"table.include.list": ROWS, "skipped.operations": "none"}
    return both | transform("ExtractNewRecordState", settings)


def outbox(settings):
    return {"table.include.list": "public.outbox", "message.prefix.exclude.list": ".*"} | transform(
        "outbox.EventRouter", settings
    )


VARIANTS = {
    "standard": {"schema.exclude.list": "apart"},
    "strings": {
        "schema.exclude.list": "apart",
        "decimal.handling.mode": "string",
        "time.precision.mode": "connect",
        "interval.handling.mode": "string",
        "binary.handling.mode": "hex",
        "hstore.handling.mode": "map",
        "include.unknown.datatypes": True,
        "schema.name.adjustment.mode": "avro",
        "field.name.adjustment.mode": "avro",
        "provide.transaction.metadata": True,
        "skipped.operations": "none",
    },
    "doubles": {
        "table.exclude.list": "apart.*,public.(t[eo].*|others|PARTED_.{3\\,4})",
        "column.exclude.list": "public.plain.secret",
        "message.key.columns": "public.keyless:id;public.whole:name,id",
        "decimal.handling.mode": "double",
        "time.precision.mode": "adaptive_time_microseconds",
        "binary.handling.mode": "base64-url-safe",
        "schema.name.adjustment.mode": "avro_unicode",
        "field.name.adjustment.mode": "avro_unicode",
        "tombstones.on.delete": False,
        "extended.headers.enabled": False,
        "message.prefix.include.list": "along",
        "column.mask.hash.SHA-256.with.salt.pepper": "public.private.a",
        "column.mask.hash.v2.MD5.with.salt.pepper": "public.private.b",
        "column.mask.with.3.chars": "public.private.c",
        "column.truncate.to.4.chars": "public.private.d,public.private.e",
    },
    "iso": {
        "table.include.list": f"public.binaries,public.plain,public.whole,{TIMES}",
        "time.precision.mode": "isostring",
        "binary.handling.mode": "base64",
        "skipped.operations": "d,u",
    },
    "micros": {
        "table.include.list": f"public.toasted,public.whole,{TIMES}",
        "time.precision.mode": "microseconds",
        "unavailable.value.placeholder": "hex:3f3f",
        "skip.messages.without.change": True,
        "snapshot.select.statement.overrides": "public.times",
        "snapshot.select.statement.overrides.public.times": "SELECT * FROM times WHERE id > 1",
    },
    # In this mode Debezium fails at a delete from a table with a NOT NULL timestamp.
    "nanos": {
        "table.include.list": TIMES.replace("required|", ""),
        "time.precision.mode": "nanoseconds",
    },
    "structured": {
        "table.include.list": TIMES,
        "time.precision.mode": "structured",
        # Debezium sends null for 24:00, and for the zone of a stand-in.
        "column.exclude.list": "public.times.c1,public.required.h",
    },
    "root": {
        "table.include.list": "apart.parted,public.outbox,public.plain",
        "column.include.list": ".*\\.(id|name)",
        "publication.name": "via_root",
        "publication.autocreate.mode": "filtered",
        "publish.via.partition.root": True,
        "provide.transaction.metadata": True,
        "topic.delimiter": "_",
    },
    "unwrap": unwrap(
        {
            "add.fields": "op,table,source.snapshot:kind,id,nothing",
            "add.headers": "op,source.table",
            "add.headers.prefix": "x.",
        }
    ),
    "rewrite": unwrap(
        {
            "delete.tombstone.handling.mode": "rewrite-with-tombstone",
            "replace.null.with.default": False,
        }
    ),
    "drop": unwrap({"delete.tombstone.handling.mode": "drop"}),
    "bare": unwrap({"delete.tombstone.handling.mode": "delete-to-tombstone", "add.headers": "db"}),
    "flagged": unwrap(
        {"delete.tombstone.handling.mode": "rewrite", "replace.null.with.default": True}
    ),
    "router": {"table.include.list": ROWS}
    | transform(
        "ByLogicalTableRouter",
        {
            "topic.regex": "(.*)\\.(plain|whole|keyless)",
            "topic.replacement": "$1.all",
            "key.field.regex": ".*\\.pl(.*)",
            "key.field.replacement": "$1",
        },
    ),
    "outbox": outbox({"table.fields.additional.placement": "type:header:kind,part:partition"}),
    "expanded": outbox(
        {
            "table.expand.json.payload": True,
            "table.field.event.timestamp": "at",
            "table.fields.additional.placement": "type:envelope:kind",
            "table.json.payload.null.behavior": "optional_bytes",
            "route.topic.replacement": "events",
            "route.tombstone.on.empty.payload": True,
        }
    ),
}
# These keep a topic for each table. The others are gathered into one, which shows their order.
OWN_TOPICS = {"root", "router", "outbox"}

# How the names of Debezium's other settings start. They tune or watch it, or count only with a
# setting that is refused. Culvert has the column.* ones under shorter names.
NO_EFFECT = r"""
    column.(mask|truncate) | connection.validation | custom.(metric|sanitize)
  | database.(query.timeout|tcpKeepAlive|exclude.list) | event.processing.failure | executor
  | guardrail | heartbeat.topics.prefix | incremental.snapshot.(allow.schema|watermarking)
  | internal | legacy.snapshot | lsn.flush.timeout | max.(batch|queue) | memory.management
  | notification | openlineage | poll.interval | query.fetch | schema.refresh
  | signal.(emit|poll) | slot.(max.retries|retry) | statistics | streaming.delay
  | snapshot.(delay|fetch|isolation|lock|max.threads|mode.c|query.mode.custom|tables.order)
"""
