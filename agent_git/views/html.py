"""One page with no script, which makes no request."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, timedelta

import jinja2
from markupsafe import Markup

from agent_git.model import KINDS, Verdict
from agent_git.query.overview import Overview
from agent_git.query.stats import Stats
from agent_git.retention.survival import AGES, DAY, Curve, curves
from agent_git.text.words import plural, safe
from agent_git.views import charts
from agent_git.views.highlight import Highlighter, Run
from agent_git.views.stats import by_kind, grouped
from agent_git.views.terminal import described, share, short_model

_MOST_BARS = 60
_MOST_STEPS = 250
_PERIODS: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: (day - timedelta(day.weekday())).isoformat(),
    "month": lambda day: day.isoformat()[:7],
    "year": lambda day: str(day.year),
}
ShownFile = tuple[str, dict[str, int], list[Run]]


def _together(repositories: Sequence[Overview]) -> Stats:
    added, tree = Counter[Verdict](), Counter[Verdict]()
    groups: dict[str, dict[str, Counter[Verdict]]] = {
        by: defaultdict(Counter) for by in ("repository", "author", "folder")
    }
    for name, stats, *_ in repositories:
        added.update(stats.added)
        tree.update(stats.tree)
        groups["repository"][name] = stats.added
        for author, counts in stats.groups["author"].items():
            groups["author"][author].update(counts)
        for folder, counts in stats.groups["folder"].items():
            groups["folder"][f"{name}: {folder}" if repositories[1:] else folder] = counts
    commits = sum(one.stats.commits for one in repositories)
    examined = sum(one.stats.examined for one in repositories)
    partial = any(one.stats.partial for one in repositories)
    return Stats(added, groups, commits, examined, None, tree, partial)


def _over_time(repositories: Sequence[Overview]) -> tuple[str, dict[str, dict[str, int]]]:
    """Sum by the shortest period that gives few enough bars, empty periods included."""
    days = [day for one in repositories for day in one.days]
    if not days:
        return "day", {}
    ordinals = range(min(days).toordinal(), max(days).toordinal() + 1)
    calendar = list(map(date.fromordinal, ordinals))
    unit = next(
        (u for u, of in _PERIODS.items() if len({*map(of, calendar)}) <= _MOST_BARS), "year"
    )
    periods = {name: Counter[Verdict]() for name in dict.fromkeys(map(_PERIODS[unit], calendar))}
    for one in repositories:
        for day, counts in one.days.items():
            periods[_PERIODS[unit](day)].update(counts)
    return unit, {name: by_kind(counts) for name, counts in periods.items()}


def _steps(curve: Curve) -> list[tuple[float, float]]:
    """Keep the last point in each step of about two pixels."""
    oldest = curve.points[-1].age or 1
    kept = {point.age * _MOST_STEPS // oldest: point for point in curve.points}
    return [(point.age / DAY, point.survival) for point in kept.values()]


def _folders(
    repository: Overview, highlighter: Highlighter
) -> Iterator[tuple[str, dict[str, int], list[ShownFile]]]:
    totals = defaultdict[str, Counter[Verdict]](Counter)
    folders = defaultdict[str, list[ShownFile]](list)
    for path, counts, lines in repository.listing.files:
        folder, _, name = path.rpartition("/")
        totals[folder].update(counts)
        folders[folder].append((name, by_kind(counts), list(highlighter.runs(path, lines))))
    for folder in sorted(folders):
        yield folder, by_kind(totals[folder]), sorted(folders[folder], key=lambda file: file[0])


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


def page(repositories: Sequence[Overview], revisions: Sequence[str]) -> str:
    stats, (unit, periods) = _together(repositories), _over_time(repositories)
    cohorts = [cohort for one in repositories for cohort in one.cohorts]
    kinds: Mapping[str, Curve] = {kind: curve for (_, kind), curve in curves(cohorts).items()}
    steps = {kind: _steps(curve) for kind, curve in kinds.items() if curve.points[-1].age}
    models = {name: curve for (name, _), curve in curves(cohorts, "model").items() if name}
    highlighter = Highlighter()
    template = _environment().get_template("report.html")
    return template.render(
        KINDS=KINDS,
        AGES=AGES,
        repositories=[(one, list(_folders(one, highlighter))) for one in repositories],
        title=", ".join(one.name for one in repositories[:3]) + ", …" * bool(repositories[3:]),
        revisions=" ".join(revisions),
        stats=stats,
        added=by_kind(stats.added),
        tree=by_kind(stats.tree),
        tables={by: grouped(stats, by) for by in ("agent", "model", *stats.groups)},
        unit=unit,
        periods=periods,
        share_chart=periods and charts.shares(periods),
        survival_chart=steps and charts.survival(steps),
        kinds=kinds,
        models=models,
    )
