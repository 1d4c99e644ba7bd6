import pytest

from agent_git.agents import registry
from agent_git.agents.bots import bot
from agent_git.formats.agent_trace.verdicts import publishable_agent


@pytest.mark.parametrize("variable", ["AI_AGENT", "CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI"])
def test_an_agents_shell_is_told_by_its_variable(monkeypatch, variable):
    assert not registry.is_in_agents_shell()
    monkeypatch.setenv(variable, "1")
    assert registry.is_in_agents_shell()


@pytest.mark.parametrize(
    ("name", "email", "agent"),
    [
        ("Claude", "NoReply@anthropic.com", "claude-code"),
        ("Copilot", "198982749+Copilot@users.noreply.github.com", "copilot"),
        ("google-labs-jules[bot]", "bot@example.com", "jules"),
        ("Copilot", "dev@example.com", None),
        ("Devin", "devin@users.noreply.github.com", None),
    ],
)
def test_an_agents_own_account(name, email, agent):
    verdict = bot(name, email)
    assert (verdict and verdict.agent) == agent


@pytest.mark.parametrize("agent", registry.AGENTS)
def test_sidecars_can_name_every_agent_that_we_read(agent):
    assert registry.load(agent).name == agent
    assert publishable_agent(agent.replace("-", " ").title()) == agent
