"""What one stage tells the next, and the reader, about a run or a record."""

from typing import NamedTuple


class Note(NamedTuple):
    """Code looks at `code`, and never at `text`."""

    text: str
    code: str = "remark"
