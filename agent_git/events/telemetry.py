"""Sends events as OpenTelemetry metrics, if the user has named an endpoint. Counts only."""

from collections.abc import Sequence

from agent_git.model import UserError, Verdict
from agent_git.notes.writer import public
from agent_git.store.events import Events, StoredEvent

_METRICS = ("lines_by_agent", "lines_by_user", "lines_retained", "total_lines_checked")
_TIMEOUT_SECONDS = 3


def _attributes(event: StoredEvent) -> dict[str, str | bool]:
    who = public(Verdict("ai", event.write.call.agent, event.write.call.model))
    attributes: dict[str, str | bool] = {
        "agent": who.agent or "unknown",
        "model": who.model or "unknown",
    }
    if event.source:
        attributes |= {"source": event.source, "on_time": bool(event.on_time)}
    return attributes


def _export(url: str, batch: Sequence[StoredEvent]) -> None:
    try:
        from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
        from opentelemetry.sdk.metrics import Counter, MeterProvider, export
        from opentelemetry.sdk.resources import Resource
    except ImportError as error:
        raise UserError("agent.otelEndpoint needs the extra git-agent-blame[otel]") from error
    if not url.startswith(("http://", "https://")):
        raise UserError("agent.otelEndpoint must start with http:// or https://")
    reader = export.InMemoryMetricReader({Counter: export.AggregationTemporality.DELTA})
    # A resource made this way takes nothing from the host or the process.
    provider = MeterProvider(
        [reader], Resource({"service.name": "git-agent-blame"}), shutdown_on_exit=False
    )
    meter = provider.get_meter("agent_git")
    measured = [event for event in batch if not event.source or event.lines_retained is not None]
    for name in _METRICS:
        counter = meter.create_counter(f"agent_git.{name}", "{line}")
        for event in measured:
            if (value := getattr(event, name)) is not None:
                counter.add(value, _attributes(event))
    if data := reader.get_metrics_data():
        address = url.rstrip("/").removesuffix("/v1/metrics") + "/v1/metrics"
        outcome = OTLPMetricExporter(address, timeout=_TIMEOUT_SECONDS).export(data)
        if outcome != export.MetricExportResult.SUCCESS:
            raise UserError("agent.otelEndpoint did not take the metrics; they are kept for later")


def send(url: str, events: Events) -> None:
    """Count the unsent events as sent beforehand, so that no lock is held over the network."""
    batch = events.take_unsent()
    try:
        if batch:
            _export(url, batch)
    except BaseException:
        events.mark_unsent(batch)
        raise
