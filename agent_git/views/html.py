"""One page with no script, which makes no request."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta

import jinja2
from markupsafe import Markup

from agent_git.model import KINDS, Kind, Verdict
from agent_git.query.overview import Overview
from agent_git.query.stats import by_agent_or_model, ranked
from agent_git.results import AgentCounts, Counts, described
from agent_git.retention.survival import AGES, DAY, Curve, curves
from agent_git.text.words import plural, safe, share
from agent_git.views import charts
from agent_git.views.highlight import Highlighter, Run
from agent_git.views.terminal import short_model

_MOST_BARS = 60
_MOST_STEPS = 250
_PERIODS: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: (day - timedelta(day.weekday())).isoformat(),
    "month": lambda day: day.isoformat()[:7],
    "year": lambda day: str(day.year),
}
_MOST_IN_TITLE = 3
Repositories = Mapping[str, Overview]  # by name
ShownFile = tuple[str, dict[Kind, int], list[Run]]


def _by_kind(lines: Mapping[Verdict, int]) -> dict[Kind, int]:
    return Counts.of(lines).by_kind()


def _sum(counts: Iterable[Counter[Verdict]]) -> Counter[Verdict]:
    return sum(counts, Counter[Verdict]())


def _tables(
    repositories: Repositories, added: Counter[Verdict]
) -> dict[str, dict[str, dict[Kind, int]]]:
    """Break all repositories' new lines down in each of five ways."""
    authors, folders = defaultdict[str, Counter[Verdict]](Counter), {}
    for name, one in repositories.items():
        for author, lines in one.tally.groups["author"].items():
            authors[author].update(lines)
        for folder, lines in one.tally.groups["folder"].items():
            folders[f"{name}: {folder}" if len(repositories) > 1 else folder] = lines
    tables: dict[str, Mapping[str, Counts | AgentCounts]] = {
        "agent": by_agent_or_model(added, "agent"),
        "model": by_agent_or_model(added, "model"),
        "repository": ranked({name: one.tally.added for name, one in repositories.items()}),
        "author": ranked(authors),
        "folder": ranked(folders),
    }
    return {
        by: {name: counts.by_kind() for name, counts in rows.items()} for by, rows in tables.items()
    }


def _over_time(overviews: Sequence[Overview]) -> tuple[str, dict[str, dict[Kind, int]]]:
    """Sum by the shortest period that gives few enough bars, empty periods included."""
    days = [day for one in overviews for day in one.days]
    if not days:
        return "day", {}
    ordinals = range(min(days).toordinal(), max(days).toordinal() + 1)
    calendar = list(map(date.fromordinal, ordinals))
    fitting = (
        unit for unit, name_of in _PERIODS.items() if len(set(map(name_of, calendar))) <= _MOST_BARS
    )
    unit = next(fitting, "year")
    periods = {name: Counter[Verdict]() for name in dict.fromkeys(map(_PERIODS[unit], calendar))}
    for one in overviews:
        for day, counts in one.days.items():
            periods[_PERIODS[unit](day)].update(counts)
    return unit, {name: _by_kind(counts) for name, counts in periods.items()}


def _steps(curve: Curve) -> list[tuple[float, float]]:
    """Keep the last point in each step of about two pixels."""
    oldest = curve.points[-1].age or 1
    kept = {point.age * _MOST_STEPS // oldest: point for point in curve.points}
    return [(point.age / DAY, point.survival) for point in kept.values()]


def _folders(
    repository: Overview, highlighter: Highlighter
) -> Iterator[tuple[str, dict[Kind, int], list[ShownFile]]]:
    totals = defaultdict[str, Counter[Verdict]](Counter)
    folders = defaultdict[str, list[ShownFile]](list)
    for path, counts, lines in repository.listing.files:
        folder, _, name = path.rpartition("/")
        totals[folder].update(counts)
        folders[folder].append((name, _by_kind(counts), list(highlighter.runs(path, lines))))
    for folder in sorted(folders):
        yield folder, _by_kind(totals[folder]), sorted(folders[folder], key=lambda file: file[0])


def _text(value: object) -> object:
    return safe(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("agent_git.views"),
        autoescape=True,
        finalize=_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters.update(
        share=share,
        plural=plural,
        number="{:,}".format,
        described=described,
        short_model=short_model,
    )
    return environment


def page(repositories: Repositories, revisions: Sequence[str]) -> str:
    names, overviews = list(repositories), list(repositories.values())
    added, (unit, periods) = _sum(one.tally.added for one in overviews), _over_time(overviews)
    cohorts = [cohort for one in overviews for cohort in one.cohorts]
    kinds = {kind: curve for (_, kind), curve in curves(cohorts).items()}
    steps = {kind: _steps(curve) for kind, curve in kinds.items() if curve.points[-1].age}
    highlighter = Highlighter()
    template = _environment().get_template("report.html")
    return template.render(
        KINDS=KINDS,
        AGES=AGES,
        repositories=[
            (name, one, list(_folders(one, highlighter))) for name, one in repositories.items()
        ],
        title=", ".join(names if len(names) <= _MOST_IN_TITLE else [*names[:_MOST_IN_TITLE], "…"]),
        revisions=" ".join(revisions),
        commits=sum(one.commits for one in overviews),
        examined=sum(one.tally.examined for one in overviews),
        partial=any(one.partial for one in overviews),
        added=Counts.of(added),
        tree=Counts.of(_sum(one.tally.tree for one in overviews)),
        tables=_tables(repositories, added),
        unit=unit,
        periods=periods,
        share_chart=charts.shares(periods) if periods else None,
        survival_chart=charts.survival(steps) if steps else None,
        kinds=kinds,
        models={name: curve for (name, _), curve in curves(cohorts, "model").items() if name},
    )
