"""Lines, ranges and words: comparisons and spellings that know nothing of git or agents."""
