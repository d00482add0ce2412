"""Random schemas in the envelope's notation, and JSON that fits them."""

import base64
import json
import struct

LOGICAL = "org.apache.kafka.connect.data."
BITS = {"int8": 8, "int16": 16, "int32": 32, "int64": 64}
SCALARS = [*BITS, "boolean", "float", "double", "string", "bytes"]
CHARACTERS = 'abcxyzAB01 _-/"\\\n\t\b\x00\x1f\x7fé€\u2028\uffff😀'


class Number(str):
    """A number, spelt in a particular way."""


def dump(random, value):
    """JSON text, with chance white space and escapes."""
    gap = random.choice(["", "", "", " ", "\n\t"])
    if isinstance(value, dict):
        members = (f"{dump(random, k)}{gap}:{dump(random, v)}" for k, v in value.items())
        return "{" + f",{gap}".join(members) + gap + "}"
    if isinstance(value, list):
        return "[" + gap + ",".join(dump(random, item) for item in value) + "]"
    if isinstance(value, Number):
        return value
    return json.dumps(value, ensure_ascii=random.random() < 0.3)


def text(random, most=12):
    characters = CHARACTERS if random.random() < 0.4 else CHARACTERS[:10]
    return "".join(random.choices(characters, k=random.randint(0, most)))


def integer(random, bits):
    limit = 1 << random.choice([bits - 1, random.randrange(bits)])
    return random.choice([-limit, limit - 1, random.randrange(-limit, limit)])


def real(random, single=False):
    """Below the powers of two at which JDK 17 starts to print more digits than it needs."""
    number = random.uniform(-1, 1) * 10.0 ** random.randint(-12, 7 if single else 15)
    if single:
        number = struct.unpack("f", struct.pack("f", number))[0]
    return Number(random.choice([repr(number), f"{number:.2f}", f"{number:.5E}", f"{number:.25f}"]))


def schemaless(random, depth=3):
    kind = random.randrange(8 if depth else 5)
    if kind == 5:
        return [schemaless(random, depth - 1) for _ in range(random.randrange(4))]
    if kind > 5:
        count = random.choice([0, 1, 3, 5, 12, 13, 30, 110] if depth == 1 else [2, 4])
        return {text(random, 5): schemaless(random, depth - 1) for _ in range(count)}
    return [text(random), integer(random, 64), real(random), random.random() < 0.5, None][kind]


def schema(random, depth=3):
    kind = random.choice(SCALARS + ["logical"] * 3 + ["array", "map", "struct", "struct"] * depth)
    made = {"type": kind, "optional": random.random() < 0.4}
    for name, value in [("name", text(random)), ("doc", text(random)), ("version", 3)]:
        if random.random() < 0.2:
            made[name] = value
    if random.random() < 0.2:
        made["parameters"] = {text(random): text(random) for _ in range(random.randrange(3))}

    if kind == "logical":
        types = {"Decimal": "bytes", "Date": "int32", "Time": "int32", "Timestamp": "int64"}
        name = random.choice(list(types))
        made |= {"type": types[name], "name": LOGICAL + name}
        if name == "Decimal":
            made["parameters"] = {"scale": str(random.randint(-2, 10))}
    elif kind == "array":
        made["items"] = schema(random, depth - 1)
    elif kind == "map":
        keys = random.choice(["string", "string", "boolean", "double", *BITS])
        made |= {"keys": {"type": keys}, "values": schema(random, depth - 1)}
    elif kind == "struct":
        names = dict.fromkeys("f" + text(random, 20) for _ in range(random.randrange(6)))
        made["fields"] = [schema(random, depth - 1) | {"field": name} for name in names]
    if kind not in ("array", "map", "struct") and random.random() < 0.3:
        made["default"] = payload(random, made | {"optional": False})
    return dict(random.sample(list(made.items()), len(made)))


def _decimal(random, scale):
    unscaled = integer(random, random.choice([8, 32, 130]))
    if random.random() < 0.5:
        return Number(f"{unscaled}E{-scale}")
    return base64.b64encode(unscaled.to_bytes(random.choice([17, 20]), signed=True)).decode()


def _struct(random, fields):
    if random.random() < 0.2:
        fields = random.sample(fields, len(fields))
    members = {"extra": schemaless(random, 1)} if random.random() < 0.1 else {}
    for field in fields:
        if not (field.get("optional") or "default" in field) or random.random() < 0.8:
            members[field["field"]] = payload(random, field)
    return members


def payload(random, made):
    kind, name = made["type"], made.get("name")
    if (made.get("optional") or "default" in made) and random.random() < 0.15:
        return None
    if name == LOGICAL + "Decimal":
        return _decimal(random, int(made["parameters"]["scale"]))
    if name == LOGICAL + "Time":
        return random.randint(0, 86_400_000)
    if kind in BITS:
        return integer(random, BITS[kind])
    if kind in ("float", "double"):
        return real(random, kind == "float")
    if kind == "boolean":
        return random.random() < 0.5
    if kind == "string":
        return text(random, 40)
    if kind == "bytes":
        return base64.b64encode(random.randbytes(random.randrange(70))).decode()
    if kind == "struct":
        return _struct(random, made["fields"])
    count = random.choice([0, 1, 2, 3, 14])
    if kind == "array":
        return [payload(random, made["items"]) for _ in range(count % 5)]
    pairs = [[payload(random, made["keys"]), payload(random, made["values"])] for _ in range(count)]
    return dict(pairs) if made["keys"]["type"] == "string" else pairs


def envelopes(random, schemas, each=4):
    """Runs of messages that share their schema's text, as in a topic."""
    for _ in range(schemas):
        made = schema(random)
        members = [f'"schema":{dump(random, made)}', None]
        random.shuffle(members)
        for _ in range(each):
            body = f'"payload":{dump(random, payload(random, made))}'
            yield "{" + ",".join(member or body for member in members) + "}"
