"""Every number that matching goes by. A false claim is worse than a miss, so they lean strict.

A line is distinctive if two authors at one task would hardly both type it; see `text.similarity`.
Evidence is old if its file has been committed since without it, or an ancestor holds part of it.
"""

# A run is believed once this share of its edit is in the file, since chance repeats little.
HALF = 0.5
# The same for evidence that is old or late, or whose lines turn up in another file.
MOSTLY = 0.8

# Two authors at one task share a distinctive line or two, but not this many.
DISTINCT_IN_EDIT = 3
# This many in a single run are enough, because they also agree in their order.
DISTINCT_IN_RUN = 2
# Part of an edit that was moved to another file needs both of these, since files share boilerplate.
DISTINCT_IN_MOVED_BLOCK = 5
SHARE_IN_MOVED_BLOCK = 1 / 3
# One distinctive line of this many characters is enough to follow a recent edit to another file.
LONG_LINE = 20

# How alike a committed line must be to a written one to be `mixed`, from 0 to 1.
SIMILAR = 0.65
# The same where as many lines as were written stand between the same two neighbours.
SIMILAR_IN_PLACE = 0.4
# The same for an edit's only line, which has no others to vouch for it.
SIMILAR_ALONE = 0.5
# The same where no line of a longer edit was left as written.
SIMILAR_THROUGHOUT = 0.8
# The same for a line that a person altered in the agent's own prompt, before accepting the edit.
SIMILAR_TO_PROPOSAL = 0.6

# The unchanged lines that are kept on each side of a change, to tell where it was made.
CONTEXT = 3

# The rest only bound the work, so that a huge or repetitive file takes time in step with its size.
LINES_JUDGED_IN_RUN = 50  # for being distinctive
FILES_PER_LINE = 20  # that hold a moved line, and get its vote
FILES_PER_MOVE = 4  # with the most votes, which are then searched
LINES_COMPARED = 12  # written lines that are compared with each committed one
GAPS_PER_NEIGHBOUR = 20  # unexplained stretches that are found by one neighbouring line
GAPS_PER_STRETCH = 3  # of those, the best that are tried
PROPOSED_LINES_COMPARED = 500
SEARCHES = 60  # lines looked for in a file, and places tried for each, before a diff is cheaper
