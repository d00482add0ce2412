"""The SDK's regular expressions beside Java's own, through RegexRouter."""

import random
import re

import pytest

from oracle import Failed, Message

pytest_plugins = ["oracle"]

REGEXES = [
    (r"(.*)\.(.*)", "$2_$1"),
    (r"(?<first>\w+)-(?<rest>.*)", "${rest}.${first}"),
    (r"(.*?)", "x$1"),
    (r"(a)?(.*)", "$1$20"),
    (r"(?i)ORDERS(.*)", r"\o$1"),
    (r"(?iu)ORDERS.*", "$0$0"),
    (r"\p{Lower}+(\P{Alpha}.*)", "x$1"),
    (r"[\p{Upper}\d_]+", "upper"),
    (r"\p{IsLatin}+", "latin"),
    (r"[a-z&&[^x-z]]+", "early"),
    (r"[a-c[x-z]]+", "union"),
    (r"[[:alpha:]]+", "letters-of-alpha"),
    (r"[\w.-]+[|~-]\d", "numbered"),
    (r"[]a-z]+", "bracket"),
    (r"\Qorders.\E\u0065u", "quoted"),
    (r"(?!orders).*+", "other"),
    (r"a|ab|abc", "x"),
    (r"^(\w)\1.*$", "twice"),
]


def router(regex, replacement):
    return {
        "transforms": "route",
        "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.route.regex": regex,
        "transforms.route.replacement": replacement,
    }


@pytest.mark.parametrize(("regex", "replacement"), REGEXES)
def test_regexes_mean_what_they_mean_in_java(probe, oracle, regex, replacement):
    topics = "orders orders.eu orders-eu-1 ORDERS_2 abc xyz alpha aab a.b.c".split()
    records = [Message(topic=topic) for topic in topics]
    ours = probe.run(router(regex, replacement), records)
    assert ours == oracle.run(router(regex, replacement), records)
    assert ours != records


def matched_characters(pipeline, regex):
    records = [Message(topic=character) for character in "abcmzAZ019._-"]
    try:
        return [each.topic for each in pipeline.run(router(regex, "hit"), records)]
    except Failed:
        return None


def test_character_classes_hold_what_they_hold_in_java(probe, oracle):
    rng = random.Random(7)
    pieces = r"a c 1 - - . _ : ^ | + a-m 0-9 \w \d \- \. \p{Upper} [b-z] [^c] &&[a-c.]".split()
    classes = ["[" + "".join(rng.choices(pieces, k=rng.randint(1, 4))) + "]" for _ in range(600)]
    # Java's own documents leave open what follows the right side of an intersection.
    classes = [each for each in classes if not re.search(r"^\[\^?&&|&&\[a-c.\][^\]]", each)]
    java = {each: found for each in classes if (found := matched_characters(oracle, each))}
    assert {each: matched_characters(probe, each) for each in java} == java
    assert len(java) > 300
