"""The benchmark's record: an order of ten fields, one of them an array of three structs."""

import json
import random


def _struct(name, **fields):
    members = [
        ({"type": kind, "optional": False} if isinstance(kind, str) else kind) | {"field": field}
        for field, kind in fields.items()
    ]
    return {"type": "struct", "fields": members, "optional": False, "name": name}


_ITEM = _struct("shop.Item", sku="string", quantity="int32", price="double")
_ORDER = _struct(
    "shop.Order",
    id="int64",
    customer="string",
    email="string",
    status="string",
    total="double",
    currency="string",
    paid="boolean",
    created_at="int64",
    address="string",
    items={"type": "array", "items": _ITEM, "optional": False},
)
ENVELOPE_START = '{"schema":' + json.dumps(_ORDER, separators=(",", ":")) + ',"payload":'


def plain(count):
    """Lines of about 440 bytes, spelt as JsonConverter writes them. Always the same ones."""
    below = random.Random(1).randrange
    items = [
        f'{{"sku":"SKU-{below(10**9):09}-EU","quantity":{1 + below(9)},'
        f'"price":{(100 + below(20000)) / 100}}}'
        for _ in range(10_000)
    ]
    for number in range(count):
        customer, first = below(10**6), below(len(items) - 2)
        yield (
            f'{{"id":{10**9 + number},"customer":"Customer Number {customer:06}",'
            f'"email":"customer.{customer:06}@shop.example.com",'
            f'"status":"{("PLACED", "PACKED", "SHIPPED")[number % 3]}",'
            f'"total":{(100 + below(100_000)) / 100},"currency":"EUR",'
            f'"paid":{"true" if number % 5 else "false"},'
            f'"created_at":{1_700_000_000_000 + 37 * number},'
            f'"address":"{1 + customer % 400} Harbour View Road, Flat {customer % 90}, '
            f'Northern District, {10_000 + customer % 80_000} Exampleton",'
            f'"items":[{",".join(items[first : first + 3])}]}}\n'
        )


def envelopes(count):
    """The same orders, each with its schema: about 1,270 bytes."""
    return (f"{ENVELOPE_START}{line[:-1]}}}\n" for line in plain(count))
