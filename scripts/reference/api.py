"""Prints the plugin API's reference in Markdown, from its headers: api.py HEADER..."""

import re
import sys
import textwrap
from pathlib import Path

FIRST = ["plugin", "task", "batch", "value", "schema", "config", "memory", "base"]
COMMENT = re.compile(r"^/\*(.*?)\*/\n", re.M | re.S)
# What a reader can do without: guards, includes, notes for tools, and the bodies of functions.
NOISE = [
    (r"^#(ifndef CULVERT_|define CULVERT_|include ).*\n|^#endif\n\Z", ""),
    (r"^/\* clang-format .*\n", ""),
    (r"^static inline ([^{]*?) \{(?: .*\}$|\n(?:.*\n)*?\})", r"\1;"),
    (r"^CV_API | CV_PRINTF\(\d+, \d+\)", ""),
]


def prose(comment: str) -> str:
    paragraphs = re.sub(r"^ \* ?", "", comment.strip(), flags=re.M).split("\n\n")
    return "\n\n".join(
        f"```text\n{each}\n```" if "  " in each else re.sub(r"([<*])", r"\\\1", each)
        for each in paragraphs
    )


def section(header: Path) -> tuple[str, str]:
    """The header's line in the table of contents, and its text."""
    text = header.read_text()
    for pattern, replacement in NOISE:
        text = re.sub(pattern, replacement, text, flags=re.M)
    parts = [f"## {header.name}"]
    # Comments at the margin are at the odd places, and the code that follows each at the even.
    pieces = COMMENT.split(text)
    for place, piece in enumerate(pieces):
        if piece.strip():
            parts.append(prose(piece) if place % 2 else f"```c\n{piece.strip()}\n```")
    purpose = " ".join(prose(pieces[1]).split(" - ", 1)[-1].split("\n\n")[0].split())
    summary = textwrap.shorten(purpose.split(". ")[0].rstrip("."), 200)
    return f"- [{header.name}](#{header.stem}h): {summary}", "\n\n".join(parts)


def main(headers: list[Path]) -> None:
    headers.sort(key=lambda each: (FIRST + [each.stem]).index(each.stem))
    contents, texts = zip(*map(section, headers), strict=True)
    title = "# Plugin API\n\nMade from the headers. Each comment describes the code below it."
    print(title, "\n".join(contents), *texts, sep="\n\n")


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]])
