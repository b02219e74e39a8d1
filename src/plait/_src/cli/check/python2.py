"""Recognising the errors that mean a program was written for Python 2."""

from __future__ import annotations

import linecache
import re

_ADVICE = "plait runs on Python 3, so convert the program first, with 2to3 or futurize."
_TEXT = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|#.*""")
_SYNTAX = {
    r"(^|[:;])\s*print\b(?!\s*[(=.,)]|\s*$)": "a print statement",
    r"(^|[:;])\s*exec\s+[\w\"]": "an exec statement",
    r"^\s*except\s+([\w.]+|\(.*\))\s*,\s*\w+\s*:": "`except Error, name`",
    r"(^|:)\s*raise\s+[\w.]+\s*,": "`raise Error, message`",
    r"\blambda\s*\(|\bdef\s+\w+\s*\((\s*\w+\s*,)*\s*\(": "a tuple as a parameter",
    r"`.+`": "backticks",
    r"<>": "the operator <>",
    r"\b(\d+|0[xX][\da-fA-F]+)[lL]\b": "a long integer",
    r"(?<![\w.])0+[1-7][0-7]*(?![\w.])": "an octal number without 0o",
    r"\b[uU][rR]\"": "a ur string",
}
_NAMES = {
    NameError: "basestring execfile long raw_input reduce unichr unicode xrange",
    AttributeError: "has_key iteritems iterkeys itervalues izip maxint",
    ImportError: "ConfigParser Queue StringIO __builtin__ cPickle cStringIO izip urllib2",
}


def _former_syntax(error: SyntaxError) -> str | None:
    if isinstance(error, TabError):
        return "tabs mixed with spaces"
    if "Missing parentheses in call to 'print'" in str(error.msg):
        return "a print statement"
    line = linecache.getline(error.filename or "", error.lineno or 0) or error.text or ""
    code = _TEXT.sub(lambda found: '""' if found[1] else "", line)
    return next((what for pattern, what in _SYNTAX.items() if re.search(pattern, code)), None)


def python_2_hint(error: BaseException) -> str:
    """A line to add to an error's message if Python 2 would not have raised it, or nothing."""
    if isinstance(error, SyntaxError):
        what = _former_syntax(error)
        return f"\nThis is Python 2 syntax: {what}. {_ADVICE}" if what else ""
    for kind, names in _NAMES.items():
        if isinstance(error, kind):
            quoted = re.findall(r"(?:name|named|attribute) '(\w+)'", str(error.args[:1]))
            if quoted and quoted[-1] in names.split():
                return f"\n`{quoted[-1]}` is a name of Python 2. {_ADVICE}"
    return ""
