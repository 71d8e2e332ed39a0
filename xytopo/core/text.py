"""Showing text safely, whatever users put into it and wherever it goes."""

import io
import os
import unicodedata
from contextlib import suppress
from typing import Any, TextIO


def printable(text: object) -> str:
    r"""Spell out control characters, which a terminal would obey and a page would hide.

    >>> print(printable("run\x1b[2J\n.npz"))
    run\x1b[2J\n.npz
    """
    if (text := str(text)).isprintable():
        return text
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cf", "Cs", "Cn") else each
        for each in text
    )


class Terminal(io.TextIOBase):
    """Standard output or error, with all text `printable`, and with no write that raises.

    Attributes
    ----------
    stream : text stream or None
        What it writes to; None if the process was started without.
    error : OSError or None
        Why text was lost, unless its reader chose to leave, as ``head`` does.
    """

    encoding = "utf-8"  # any text may be written

    def __init__(self, stream: TextIO | None) -> None:
        self.stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def fileno(self) -> int:
        return super().fileno() if self.stream is None else self.stream.fileno()

    def write(self, text: str) -> int:
        lines = "\n".join(map(printable, str.split(text, "\n")))
        if self.stream is not None:
            encoding = self.stream.encoding or "utf-8"
            try:
                self.stream.write(lines.encode(encoding, "replace").decode(encoding))
                self.stream.flush()
            except OSError as error:
                self.error = None if isinstance(error, BrokenPipeError) else error
                # Python flushes the stream again at exit, and would change the exit status.
                with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                    os.dup2(nowhere.fileno(), self.stream.fileno())
                self.stream = None
        return len(text)
