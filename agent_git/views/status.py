"""The checks of `status` as text."""

from collections.abc import Iterator

from agent_git.install.status import Status
from agent_git.text.words import plural, safe
from agent_git.views.terminal import Screen


def as_text(screen: Screen, status: Status) -> Iterator[str]:
    previous_area = None
    for check in status.checks:
        label = "" if check.area == previous_area else check.area
        previous_area = check.area
        mark = screen.paint("problem: ", "mixed") if check.problem else ""
        yield f"{screen.paint(f'{label:9}', 'bold')}{mark}{safe(check.message)}"
        if check.fix:
            yield f"{'':11}{'fix' if check.problem else 'try'}: {safe(check.fix)}"
    count = sum(check.problem for check in status.checks)
    yield ""
    yield f"{plural(count, 'problem')} found." if count else "No problems found."
