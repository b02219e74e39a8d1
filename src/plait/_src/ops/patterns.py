"""Regular expressions. TensorFlow's are RE2's, which are translated for Python's `re`."""

from __future__ import annotations

import functools
import itertools
import re
import sys
import unicodedata
from collections.abc import Iterable

import numpy as np

from plait._src.core import errors
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Bool, String
from plait._src.ops.rules import like_input
from plait._src.ops.strings import each
from plait._src.ops.summaries import to_bytes, to_text
from plait._src.shapes.requirements import require_rank
from plait._src.shapes.sizes import Shape

# Each class is a run of ranges, given by their first and last characters.
_CLASSES = {
    **{"alnum": "09AZaz", "alpha": "AZaz", "ascii": "\0\x7f", "blank": "\t\t  ", "digit": "09"},
    **{"cntrl": "\0\x1f\x7f\x7f", "graph": "!~", "lower": "az", "print": " ~", "upper": "AZ"},
    **{"punct": "!/:@[`{~", "space": "\t\r  ", "word": "09AZ__az", "xdigit": "09AFaf"},
    **{"d": "09", "s": "\t\n\f\r  ", "w": "09AZ__az"},
}
_ESCAPE = r"\\[pPx]\{[^}]*\}|\\[pP].|\\[0-7]{2,3}|\\."
_MEMBER = rf"\[:\^?[a-z]+:\]|{_ESCAPE}"
_TOKEN = (
    rf"(?s)\\Q.*?(?:\\E|\Z)|{_ESCAPE}|\[\^?\]?(?:{_MEMBER}|[^\]\\])*\]"
    r"|\(\?[a-zA-Z-]*[:)]|\(\?P?<\w+>|\(\?|[*+?]\+|\{,|."
)
_OUTSIDE_CLASSES = {r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?a:\B)", "{,": r"\{,"}


@functools.cache
def _category(name: str) -> list[tuple[int, int]]:
    def belongs(code: int) -> bool:
        category = unicodedata.category(chr(code))
        return name == "Any" or (name in (category, category[0]) and category != "Cn")

    runs = [
        list(run) for is_in, run in itertools.groupby(range(sys.maxunicode + 1), belongs) if is_in
    ]
    if not runs:
        raise errors.unimplemented(f"\\p{{{name}}} is not a general category, such as L or Nd.")
    return [(run[0], run[-1]) for run in runs]


def _spelled(ranges: Iterable[tuple[int, int]], is_negated: bool) -> str:
    if is_negated:
        edges = [-1, *itertools.chain(*ranges), sys.maxunicode + 1]
        ranges = [(a + 1, b - 1) for a, b in zip(edges[::2], edges[1::2], strict=True) if b > a + 1]
    return "".join(f"\\U{first:08x}-\\U{last:08x}" for first, last in ranges)


def _member(token: str) -> str:
    """An escape or a named class, as it is written between brackets."""
    letter = token[1:2]
    if letter in ("p", "P"):
        name = token[2:].strip("{}")
        return _spelled(_category(name.lstrip("^")), (letter == "P") != name.startswith("^"))
    if token.startswith("[:") or letter.lower() in _CLASSES:
        name = token.strip("[:^]") if token.startswith("[:") else letter.lower()
        if name not in _CLASSES:
            raise re.error(f"there is no class {token}")
        codes = list(map(ord, _CLASSES[name]))
        return _spelled(zip(codes[::2], codes[1::2], strict=True), letter.isupper() or "^" in token)
    if token.startswith(r"\x{"):
        return f"\\U{int(token[3:-1], 16):08x}"
    if len(token) == 2 and letter in "123456789bNUZu":
        raise re.error(f"RE2 has no {token}")
    return token if letter else "\\" + token


def _bracketed(token: str) -> str:
    # Python reserves doubled punctuation and inner brackets for operations on sets.
    return "[" + re.sub(rf"(?s){_MEMBER}|[\[&~|]", lambda found: _member(found[0]), token[1:])


def _translated(pattern: str) -> str:
    parts = []
    # For each open group, the flags that were set in it, which last until it closes.
    groups: list[list[str]] = [[]]
    for token in re.findall(_TOKEN, pattern):
        if token in ("(?", "*+", "++", "?+"):
            raise re.error(f"RE2 has no such use of {token}")
        if token.startswith("(?") and token.endswith(")"):
            groups[-1].append(token := token[:-1] + ":")
        elif token.startswith("("):
            groups.append([token] if token.endswith(":") else [""])
            token = token.replace("(?<", "(?P<")
        elif token == ")" and len(groups) > 1:
            token *= len(groups.pop())
        elif token == "|":
            flags = groups[-1][len(groups) > 1 :]
            token = ")" * len(flags) + "|" + "".join(flags)
        elif token == "$":
            modes = [flags for flags in itertools.chain(*groups) if "m" in flags]
            token = "$" if modes and "m" in modes[-1].partition("-")[0] else r"\Z"
        elif token in _OUTSIDE_CLASSES:
            token = _OUTSIDE_CLASSES[token]
        elif token.startswith(r"\Q"):
            token = re.escape(token[2:].removesuffix(r"\E"))
        elif token.startswith("\\") and len(token) > 1:
            token = _member(token)
            token = f"[{token}]" if token.startswith(r"\U") else token
        elif token.startswith("[") and len(token) > 1:
            token = _bracketed(token)
        parts.append(token)
    return "".join(parts) + ")" * len(groups[0])


@functools.lru_cache(256)
def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(_translated(pattern))
    except re.error as error:
        raise errors.invalid_argument(f"The pattern {pattern!r} is invalid: {error.msg}.") from None


def _replace(input: Array, pattern: str, rewrite: str, replace_global: bool) -> Array:
    compiled = _compiled(pattern)
    if any(int(digit or 0) > compiled.groups for digit in re.findall(r"\\(?:(\d)|.)", rewrite)):
        return input  # RE2 gives up, and TensorFlow does not ask.

    def replaced(data: bytes) -> bytes:
        text, parts, end = to_text(data), [], None
        for match in itertools.islice(compiled.finditer(text), None if replace_global else 1):
            # RE2 does not take an empty match that touches the match before it.
            if match.end() != end:
                parts += [text[end : match.start()], _rewritten(rewrite, match)]
                end = match.end()
        return to_bytes("".join([*parts, text[end:]]))

    return each(replaced, input)


def _rewritten(rewrite: str, match: re.Match[str]) -> str:
    pieces = re.split(r"(?s)\\(.?)", rewrite)
    text = pieces[0]
    for escape, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if escape != "\\" and not escape.isdecimal():
            break  # RE2 stops at an escape that it does not know.
        text += (escape if escape == "\\" else match[int(escape)] or "") + piece
    return text


def scalar_patterns(input: Fact, *patterns: Fact) -> Shape:
    for pattern in patterns:
        require_rank(pattern.shape, 0, "a pattern")
    return input.shape


@op(shape=scalar_patterns, differentiable=False)
def RegexReplace(
    input: String, pattern: String, rewrite: String, *, replace_global: bool = True
) -> String:
    """Each string with `rewrite` in place of every match of `pattern`, or of the first."""
    return _replace(input, to_text(pattern.item()), to_text(rewrite.item()), replace_global)


@op(shape=like_input, differentiable=False)
def StaticRegexReplace(
    input: String, *, pattern: str, rewrite: str, replace_global: bool = True
) -> String:
    """`RegexReplace` with a fixed pattern."""
    return _replace(input, pattern, rewrite, replace_global)


def _matches(input: Array, pattern: str) -> Array:
    compiled = _compiled(pattern)
    return each(lambda data: compiled.fullmatch(to_text(data)) is not None, input, np.bool_)


@op(shape=scalar_patterns, differentiable=False)
def RegexFullMatch(input: String, pattern: String) -> Bool:
    """Whether `pattern` matches the whole of each string."""
    return _matches(input, to_text(pattern.item()))


@op(shape=like_input, differentiable=False)
def StaticRegexFullMatch(input: String, *, pattern: str) -> Bool:
    """`RegexFullMatch` with a fixed pattern."""
    return _matches(input, pattern)
