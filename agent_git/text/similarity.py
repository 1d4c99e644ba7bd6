"""How alike two lines are, and whether two authors could both have typed one."""

import re
from functools import lru_cache
from itertools import pairwise

from agent_git.text.keys import SHORT, has_words

_COMPARED = 300  # characters of a line; difflib is quadratic
_ALWAYS_COMPARED = 12  # characters; a shorter line has too few pairs to judge by
_EXTENDED = 0.7  # how similar a line is to one that holds it whole
_SHORTEST_EXTENDED = 3  # characters
_STOCK_OPENINGS = (b"import", b"from", b"#include", b"package", b"using", b"#!", b"@", b"<?")
_STOCK_WORDS = (
    rb"if__name__|__main__|__init__|function|default|continue|return|except|export|public|private"
    rb"|static|string|String|const|class|catch|break|false|False|while|error|print|raise|async|await"
    rb"|else|elif|self|this|true|True|None|null|void|main|args|func|pass|def|err|nil|try|for|int"
    rb"|end|let|var|if|\W"
)


def distinctive(key: bytes) -> bool:
    """False for a line that is short once the words that all programs use are taken out."""
    if len(key) < SHORT or key.startswith(_STOCK_OPENINGS):
        return False
    return not key.isascii() or len(re.sub(_STOCK_WORDS, b"", key[:_COMPARED])) >= SHORT


@lru_cache(256)
def _pairs(key: bytes) -> frozenset[tuple[int, int]]:
    return frozenset(pairwise(key))


@lru_cache(1024)
def similarity(left: bytes, right: bytes) -> float:
    """Return 0 to 1. A line that only gained an ending, such as a comment, counts as similar."""
    from difflib import SequenceMatcher

    if not has_words(left) or not has_words(right):
        return 0
    short, long = sorted((left[:_COMPARED], right[:_COMPARED]), key=len)
    least = _EXTENDED if len(short) >= _SHORTEST_EXTENDED and short in long else 0
    # Lines that share under a quarter of their pairs of characters are not worth difflib's time.
    if len(short) > _ALWAYS_COMPARED and 4 * len(_pairs(short) & _pairs(long)) < len(_pairs(long)):
        return least
    return max(least, SequenceMatcher(None, short, long, autojunk=False).ratio())
