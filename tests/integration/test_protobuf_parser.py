"""The .proto parser and the codec beside protoc and Google's runtime, on seeded random files."""

import base64
import json
import random

import pytest
from google.protobuf.descriptor import FieldDescriptor

from oracle import Message
from registry.protobuf import KNOWN_FILES, classes, copying, known_file, protoc, reading

pytest_plugins = ["oracle", "registry"]

SEEDS = range(60)
RANGES = {
    name: (-(2 ** (bits - 1)), 2 ** (bits - 1)) if signed else (0, 2**bits)
    for bits in (32, 64)
    for signed, kinds in [(True, ["int", "sint", "sfixed"]), (False, ["uint", "fixed"])]
    for name in (f"{kind}{bits}" for kind in kinds)
}
DEFAULTS = {
    "bool": ["true", "false"],
    "float": ["1.5", "- 2", "1e3", ".25", "-inf", "010", "0x10"],
    "double": ["0.1", "-1E-7", "5.", "inf", "nan", "1.5e+300"],
    "string": ['"a\\n\\"b"', "'it\\'s' \" // not a comment\"", '"\\u00e9\\U0001F600\\x41\\101é"'],
    "bytes": ['"\\000\\377\\xfe"', "''", '"\\a\\b\\f\\v\\?\\\\"'],
}
# Any of these may name a field.
WORDS = "id message enum option optional map group to max reserved syntax package stream".split()
BLANKS = [" "] * 12 + ["\n", "\r\n", "\t", " // a } comment;\n", " /* one \n more ** */ "]


class Author:
    """Writes a valid file whose message Root uses the others. A ~ stands for any blank."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.proto3 = seed % 2 == 0
        self.package = f"p{seed}.sub"
        self.types = {}  # By full name, an enum's symbols or None for a message.
        self.count = 0

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def integer(self, number):
        sign = "-" if number < 0 else ""
        return sign + self.random.choice(["{}", "{}", "0x{:X}", "0{:o}"]).format(abs(number))

    def enum(self, scope):
        name, symbols = self.name("E"), [self.name("S") for _ in range(3)]
        numbers = [0, *self.random.sample([-(2**31), -1, 1, 2, 2**31 - 1], 2)]
        self.types[f"{scope}.{name}"] = symbols
        values = (f"{s}~=~{self.integer(n)}~;" for s, n in zip(symbols, numbers, strict=True))
        return f"enum~{name}~{{~{'~'.join(values)}~reserved~7,~-9~to~-8;~}}"

    def spell(self, full, scope):
        """One of the ways to name a type from inside `scope`."""
        parts, outer = full.split("."), scope.split(".")
        starts = [n for n in range(len(parts)) if parts[:n] == outer[:n]]
        return self.random.choice([f".{full}", "~.~".join(parts[self.random.choice(starts) :])])

    def type(self, scope):
        """As it is written, and some defaults that it may have."""
        kind = self.random.choice([*RANGES, *DEFAULTS, *list(self.types)[-6:]])
        if kind in RANGES:
            return kind, [self.integer(n) for n in (RANGES[kind][0], RANGES[kind][1] - 1, 9)]
        if kind in DEFAULTS:
            return kind, DEFAULTS[kind]
        return self.spell(kind, scope), self.types[kind] or []

    def field(self, scope, name, number, labels):
        label, (kind, defaults) = self.random.choice(labels), self.type(scope)
        options = self.random.choice([[], [], ["deprecated~=~true"], [f'json_name="j{number}"']])
        if label == "map":
            return f"map~<~{self.random.choice([*RANGES, 'string'])},~{kind}>~{name}={number};"
        if label == "group":
            return f"optional~group~{self.name('G')}={number}~{{~optional~{kind}~g=1;~}}"
        if label == "repeated" and kind in RANGES:
            options.append(f"packed~=~{self.random.choice(['true', 'false'])}")
        if label == "optional" and defaults and not self.proto3:
            options.append(f"default~=~{self.random.choice(defaults)}")
        listed = f"[~{',~'.join(options)}~]" if options else ""
        return f"{label}~{kind}~{name}~=~{self.integer(number)}~{listed};"

    def message(self, outer, name, depth):
        scope = f"{outer}.{name}"
        body = [self.enum(scope), "reserved~'old',~\"older\";", ";", "option~deprecated=false;"]
        body += [self.message(scope, self.name("M"), depth - 1) for _ in range(depth)]
        labels = ["optional", "repeated", "map", *(["", ""] if self.proto3 else ["group"])]
        numbers = self.random.sample([*range(1, 40), 2047, 2048, 2**29 - 1], 9)
        fields = list(zip(self.random.sample(WORDS, 9), numbers, strict=True))
        body += [self.field(scope, *each, labels) for each in fields[:7]]
        members = "~".join(self.field(scope, *each, [""]) for each in fields[7:])
        body += [f"oneof~choice~{{~{members}~}}", "" if self.proto3 else "extensions~50~to~60;"]
        self.random.shuffle(body)
        self.types[scope] = None
        return f"message~{name}~{{~{'~'.join(body)}~}}"

    def file(self):
        parts = [self.enum(self.package), self.message(self.package, "Other", 1)]
        parts += [self.message(self.package, "Root", 2), f"package~{self.package};"]
        parts += ["service~S~{~rpc~Get(Root)~returns~(stream~Root)~{option~deprecated=true;}~}"]
        parts += ["option~java_package~=~'a'~'b';", "import~public~'google/protobuf/empty.proto';"]
        self.random.shuffle(parts)
        text = "~".join([f"syntax~=~'proto{3 if self.proto3 else 2}';", *parts])
        return "".join(self.random.choice(BLANKS) if c == "~" else c for c in text)


def random_scalar(chance, field):
    kind = next(
        name[5:].lower()
        for name, number in vars(FieldDescriptor).items()
        if name.startswith("TYPE_") and number == field.type
    )
    if kind in RANGES:
        low, high = RANGES[kind]
        return chance.choice([0, low, high - 1, chance.randrange(low, high), chance.randrange(300)])
    if kind == "enum":
        return chance.choice(field.enum_type.values).number
    samples = {"bool": [False, True], "string": ["", "é\0", "x" * 200], "bytes": [b"", b"\xff\0"]}
    return chance.choice(samples.get(kind, [0.0, -0.0, 1.5, -1e30, float("inf")]))


def fill(chance, message):
    message.SetInParent()
    for field in message.DESCRIPTOR.fields:
        holder = getattr(message, field.name)
        for _ in range(chance.randrange(3)):
            if field.message_type and field.message_type.GetOptions().map_entry:
                key, value = (field.message_type.fields_by_name[n] for n in ("key", "value"))
                if value.message_type:
                    fill(chance, holder[random_scalar(chance, key)])
                else:
                    holder[random_scalar(chance, key)] = random_scalar(chance, value)
            elif field.message_type:
                fill(chance, holder.add() if field.is_repeated else holder)
            elif field.is_repeated:
                holder.append(random_scalar(chance, field))
            else:
                setattr(message, field.name, random_scalar(chance, field))
    return message


def in_base64(file):
    return base64.b64encode(file.SerializeToString()).decode()


@pytest.fixture(scope="module")
def texts():
    return {f"{seed}.proto": Author(seed).file() for seed in SEEDS}


@pytest.fixture(scope="module")
def files(texts):
    return protoc(texts)


@pytest.fixture(scope="module")
def class_of(files):
    return classes(files)


@pytest.mark.parametrize("seed", SEEDS)
def test_text_means_what_protoc_makes_of_it(probe, texts, files, seed):
    """The envelope of an empty record shows every name, type, number, symbol and default."""
    options = {"schema.message": "Root", "enhanced.protobuf.schema.support": True}
    options |= {"optional.for.proto2": False, "optional.for.nullables": True}
    ours, theirs = (
        probe.run(reading(options | {"schema.content": content}, envelopes=True), [b""])[0].value
        for content in (texts[f"{seed}.proto"], in_base64(files[f"{seed}.proto"]))
    )
    assert json.loads(ours)["schema"]["name"] == f"p{seed}.sub.Root"
    assert ours == theirs


@pytest.mark.parametrize("seed", SEEDS)
def test_googles_records_survive_a_copy_and_merge_alike(probe, texts, class_of, seed):
    chance, root = random.Random(seed), class_of(f"p{seed}.sub.Root")
    records = [fill(chance, root()).SerializeToString() for _ in range(4)]
    records.append(b"".join(records))
    options = {"schema.content": texts[f"{seed}.proto"], "schema.message": "Root"}
    options |= {"flatten.unions": seed % 3 == 0, "int.for.enums": seed % 5 == 0}
    for before, after in zip(records, probe.run(copying(options), records), strict=True):
        assert root.FromString(after.value) == root.FromString(before)


def all_types(file):
    return [f".{file.package}.{each.name}" for each in [*file.message_type, *file.enum_type]]


@pytest.mark.parametrize("path", [path for path in KNOWN_FILES if "descriptor" not in path])
def test_built_in_files_declare_what_their_makers_do(probe, stand_in, path):
    """Struct is recursive and so has no envelope: what is registered for a copy is compared."""
    fields = "".join(f"{name} f{n} = {n};" for n, name in enumerate(all_types(known_file(path)), 1))
    text = f'syntax = "proto3"; import "{path}"; message M {{ {fields} }}'
    stand_in.add(path, in_base64(known_file(path)), "PROTOBUF")
    reference = {"name": path, "subject": path, "version": 1}
    options = {"schema.registry.url": stand_in.url, "wrapper.for.raw.primitives": False}
    for topic, references in [("ours", []), ("theirs", [reference])]:
        id = stand_in.add(f"{topic}-value", text, "PROTOBUF", references)["id"]
        record = Message(b"\0" + id.to_bytes(4) + b"\0", topic=topic)
        assert isinstance(probe.run(copying(options), [record])[0], Message)
    ours, theirs = stand_in.posted
    assert ours["schema"] == theirs["schema"]
