"""The tokens of protobuf text, and the values of its literals."""

import re

# Some editors pass a byte-order mark on as the first character.
TRIVIA = r"(?:[\s\ufeff]++|\#[^\r\n]*+)*+"

# A line that Git leaves in a file with a merge conflict. Its angle brackets open and close nothing.
CONFLICT_MARKER = r"(?:(?:<{7}|={7}|\|{7})|>{7}[ ][\w./-]{1,200}+(?=[\r\n]|\Z|[ ]\())[^\r\n]{0,400}+"
NO_CONFLICT = rf"(?!{CONFLICT_MARKER})"

# The number of the group that matched is the token's kind. A string that is long or has no end matches
# only as QUOTE, and `string_end` finds the rest.
WORD, STRING, QUOTE, CURLY, TEMPLATE, PUNCTUATION, JUNK, END = range(1, 9)
TOKEN = re.compile(
    TRIVIA
    + r"""(?:
      ((?:-[ \t]++(?=[\d.]|inf|nan))?[\w.+-]++)
    | ("(?:[^"\\\n]++|\\.){0,256}+" | '(?:[^'\\\n]++|\\.){0,256}+')
    | (["'])
    | ([“”„][^“”"\r\n]*+[“”"] | [‘’][^‘’'\r\n]*+[‘’'])
    | (\$\{[^{}\r\n]*+\})
    | ([{}\[\]:,;] | (?!CONFLICT)[<>])
    | (//[^\r\n]*+ | /\*[^\r\n]{0,400}?\*/ | CONFLICT | .)
    | ()\Z
    )""".replace("CONFLICT", CONFLICT_MARKER),
    re.VERBOSE,
)

CLOSERS = {"{": "}", "<": ">"}

# Stands between adjacent literals in a string's content. No literal can hold a line feed.
SEAM = "\n"

_ESCAPE = re.compile(
    rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.?))", re.S
)
_SIMPLE_ESCAPES = dict(zip(b"abfnrtv?\\'\"", b"\a\b\f\n\r\t\v?\\'\"", strict=True))
_INTEGER = re.compile(r"([-+]?)\s*(?:0[xX]([0-9a-fA-F]+)|0([0-7]+)|(0|[1-9][0-9]{0,30}))")
_FLOAT = re.compile(
    r"([-+]?)\s*((?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity|nan)f?", re.I
)


def string_end(text: str, start: int) -> tuple[int, bool]:
    """Where the string that opens at `start` ends, and whether a quote closes it; at `find`'s speed."""
    quote, position = text[start], start + 1
    while True:
        found = text.find(quote, position)
        line_end = text.find("\n", position, len(text) if found < 0 else found)
        if line_end >= 0:
            return line_end - (text[line_end - 1] == "\r"), False
        if found < 0:
            return len(text), False
        before = found - 1
        while text[before] == "\\":
            before -= 1
        if (found - before) % 2:
            return found + 1, True
        position = found + 1


def unescape(content: str) -> bytes:
    """The bytes that a string literal stands for. Raises `ValueError`, naming a bad escape."""
    pieces = content.encode(errors="surrogatepass").split(SEAM.encode())
    return b"".join(_ESCAPE.sub(_unescape_one, piece) for piece in pieces)


def escape(text: str) -> str:
    """`text` as the content of a string literal, between quotes of either kind."""
    escaped = re.sub(r"""([\\"'])""", r"\\\1", text)
    return re.sub(r"[\x00-\x1f]", lambda match: f"\\{ord(match[0]):03o}", escaped)


def parse_integer(word: str) -> int | None:
    match = _INTEGER.fullmatch(word)
    if not match or not match.lastindex:
        return None
    return int(match[1] + match[match.lastindex], {2: 16, 3: 8, 4: 10}[match.lastindex])


def parse_float(word: str) -> float | None:
    match = _FLOAT.fullmatch(word)
    return float(match[1] + match[2]) if match else None


def _unescape_one(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, short, long, simple = match.groups()
    try:
        if short or long:
            return chr(int(short or long, 16)).encode()
        if octal or hexadecimal:
            return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])
        return bytes([_SIMPLE_ESCAPES[simple[0]]])
    except (ValueError, LookupError, OverflowError):
        raise ValueError(
            f"{match[0].decode(errors='replace')} is not an escape; write a backslash as \\\\"
        ) from None
