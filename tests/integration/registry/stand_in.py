"""A small registry in Confluent's manner, whose faults a test can choose."""

import json
import uuid
from urllib.parse import parse_qs, unquote, urlsplit

from harness.web import WebServer


def canonical(text):
    """What is left of a schema without its white space. Key order and number spelling count."""
    try:
        return repr(json.loads(text, object_pairs_hook=tuple, parse_float=lambda real: [real]))
    except ValueError:
        return "".join(text.split())


def error(code, message="refused"):
    """The registry's answer for a code such as 40403 or 500."""
    return int(str(code)[:3]), {"error_code": code, "message": message}


class StandIn(WebServer):
    """`posted` has every registration's subject, id and schema. `associations` maps a topic to its
    subject.
    """

    def __init__(self, tls=None):
        super().__init__(tls)
        self.versions, self.posted, self.associations = [], [], {}

    def add(self, subject, schema, type="AVRO", references=(), **members):
        """Registers a schema and returns its entry. `members`, such as guid, go into that."""
        entry = {"schema": schema, "schemaType": type, "references": list(references)}
        if known := self._find(entry, subject=subject):
            return known
        twin = self._find(entry) or {
            "id": 1 + max((each["id"] for each in self.versions), default=0),
            "guid": str(uuid.uuid4()),
        }
        version = 1 + len(self._select(subject=subject))
        entry |= {"subject": subject, "version": version, "id": twin["id"], "guid": twin["guid"]}
        self.versions.append(entry | members)
        return self.versions[-1]

    def _select(self, **members):
        return [each for each in self.versions if members.items() <= each.items()]

    def _find(self, posted, **members):
        members |= {"references": posted.get("references", [])}
        members |= {"schemaType": posted.get("schemaType", "AVRO")}
        text = canonical(posted["schema"])
        return next((e for e in self._select(**members) if canonical(e["schema"]) == text), None)

    def _register(self, subject, posted):
        references = posted.get("references", [])
        entry = self.add(subject, posted["schema"], posted.get("schemaType", "AVRO"), references)
        self.posted.append(entry | {"schema": posted["schema"]})
        return 200, {name: entry[name] for name in ("id", "guid", "ruleSet") if name in entry}

    def _in_subject(self, subject, rest, query, body):
        versions = self._select(subject=subject)
        if not versions:
            return error(40401, f"Subject '{subject}' not found.")
        match rest:
            case []:
                found = self._find(json.loads(body), subject=subject)
            case ["versions", "latest"]:
                found = versions[-1]
            case ["versions", number]:
                found = next(iter(self._select(subject=subject, version=int(number))), None)
            case ["metadata"]:
                pairs = dict(zip(query["key"], query["value"], strict=True)).items()
                tags = [(e, e.get("metadata", {}).get("properties", {})) for e in versions]
                found = next((e for e, has in reversed(tags) if pairs <= has.items()), None)
        return (200, found) if found else error(40403, "Schema not found")

    def _by(self, **members):
        for entry in self._select(**members):
            return 200, {k: v for k, v in entry.items() if k not in ("id", "subject", "version")}
        return error(40403, "Schema not found")

    def answer(self, request):
        url = urlsplit(request.path)
        match request.method, [unquote(part) for part in url.path.split("/")[1:]]:
            case "POST", ["subjects", subject, "versions"]:
                return self._register(subject, json.loads(request.body))
            case _, ["subjects", subject, *rest]:
                return self._in_subject(subject, rest, parse_qs(url.query), request.body)
            case "GET", ["schemas", "ids", number]:
                return self._by(id=int(number))
            case "GET", ["schemas", "guids", guid]:
                return self._by(guid=guid)
            case "GET", ["schemas", "types"]:
                return 200, ["AVRO", "PROTOBUF", "JSON"]
            case "GET", ["associations", "resources", _, topic]:
                subject = self.associations.get(topic)
                return 200, [{"subject": subject}] if subject else []
        return error(404, "HTTP 404 Not Found")
