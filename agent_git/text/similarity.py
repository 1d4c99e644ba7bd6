"""How alike two lines are, and whether two authors could both have typed one."""

import re
from functools import lru_cache
from itertools import pairwise

from agent_git.text.keys import has_words

_COMPARED = 300  # characters of a line; difflib is quadratic
_STOCK_OPENINGS = (b"import", b"from", b"#include", b"package", b"using", b"#!", b"@", b"<?")
_STOCK_WORDS = (
    rb"if__name__|__main__|__init__|function|default|continue|return|except|export|public|private"
    rb"|static|string|String|const|class|catch|break|false|False|while|error|print|raise|async|await"
    rb"|else|elif|self|this|true|True|None|null|void|main|args|func|pass|def|err|nil|try|for|int"
    rb"|end|let|var|if|\W"
)


def distinctive(key: bytes) -> bool:
    """False for a line that is short once the words that all programs use are taken out."""
    if len(key) < 8 or key.startswith(_STOCK_OPENINGS):
        return False
    return not key.isascii() or len(re.sub(_STOCK_WORDS, b"", key[:_COMPARED])) >= 8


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
    floor = 0.7 if len(short) >= 3 and short in long else 0
    if len(short) > 12 and 4 * len(_pairs(short) & _pairs(long)) < len(_pairs(long)):
        return floor
    return max(floor, SequenceMatcher(None, short, long, autojunk=False).ratio())
