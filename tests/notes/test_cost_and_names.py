"""A teammate's note costs no more than its size, and ours name no cloud account."""

import json
import random
import sys

import pytest

from agent_git.formats.fields import model_name
from agent_git.model import Verdict
from agent_git.notes import writer
from agent_git.notes.format import Note
from agent_git.text.ranges import flatten

ARN = "arn:aws:bedrock:us-east-1:123456789012"


def test_flattening_agrees_with_painting():
    rng = random.Random(1)
    for _ in range(500):
        layers = [(*sorted(rng.sample(range(20), 2)), n) for n in range(rng.randrange(6))]
        painted = {line: n for start, end, n in layers for line in range(start, end)}
        flat = [(line, n) for start, end, n in flatten(layers) for line in range(start, end)]
        assert flat == sorted(painted.items())


def steps_to_read(ranges, length):
    """Count the lines of Python that reading a note with overlapping ranges runs."""
    body = writer.record("c" * 40, 0, {"a": {0: Verdict("ai")}}, removed={"a": [0]})
    overlapping = [{"start_line": n + 1, "end_line": 10**9} for n in range(ranges)]
    body["files"][0]["conversations"][0]["ranges"] = overlapping
    body["metadata"]["dev.agent-git"]["removed"][0]["ranges"] = overlapping
    note, steps = Note("c" * 40, writer.serialise(body)), []

    def trace(*_):
        steps.append(None)
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        assert len(note.removed_by_agent("a", length)) == length
        assert all(note.line("a", line) for line in range(length))
        assert all(note.lines("a", length))
    finally:
        sys.settrace(earlier)
    return len(steps)


def test_overlapping_ranges_cost_their_number_and_not_their_length():
    assert steps_to_read(1000, 2000) < 15 * steps_to_read(100, 200)  # and not 100 times


@pytest.mark.parametrize(
    ("logged", "noted"),
    [
        (f"{ARN}:application-inference-profile/abc123", None),
        (f"bedrock/converse/{ARN}:provisioned-model/abc123", None),
        (f"{ARN}:inference-profile/us.amazon.nova-pro-v1:0", "us.amazon.nova-pro-v1:0"),
        (f"{ARN}:inference-profile%2Fus.amazon.nova-pro-v1:0", "us.amazon.nova-pro-v1:0"),
        (f"{ARN}:custom-model/amazon.titan-text-v1/acme", None),
        (ARN, None),
        ("projects/acme/locations/eu/publishers/google/models/gemini-3", "google/gemini-3"),
        ("vertex_ai/projects/acme/locations/eu/publishers/meta/models/llama-4", "llama-4"),
        ("projects/acme/locations/eu/endpoints/42", None),
        ("projects/acme/locations/eu/models/42", None),
        ("accounts/acme/models/tuned", None),
        ("accounts/fireworks/models/kimi-k2", "kimi-k2"),
        ("https://acme.openai.azure.com/openai/deployments/gpt-5", "openai/gpt-5"),
        ("openai/ft:gpt-5:acme:support:x1", "openai/gpt-5"),
        ("anthropic/claude-opus-4@20250514", "anthropic/claude-opus-4@20250514"),
    ],
)
def test_only_a_models_own_name_enters_a_note(logged, noted):
    for model in (logged, model_name(logged)):  # as a sidecar gives it, and as a log does
        body = writer.record("c" * 40, 0, {"a": {0: Verdict("ai", "codex", model)}})
        assert body["files"][0]["conversations"][0]["contributor"].get("model_id") == noted
        assert "acme" not in json.dumps(body)
