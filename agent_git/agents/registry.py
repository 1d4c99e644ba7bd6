"""Every agent that we know, each described once, and the other sources of evidence."""

import os

from agent_git.agents import listing
from agent_git.agents.description import Agent, Hooks, Source

_VS_CODE_EDITIONS = ("Code", "Code - Insiders", "Code - OSS", "VSCodium")
_SHARED_SHELL_VARIABLE = "AI_AGENT"  # a convention that several agents follow

KNOWN_AGENTS = (
    Agent(
        name="claude-code",
        sources=[
            Source(
                name="claude-code",
                reader="claude_code.reader",
                places=["$CLAUDE_CONFIG_DIR|~/.claude"],
                lister=listing.claude_code,
            )
        ],
        hooks=Hooks(
            settings_file="settings.json",
            events={
                "PreToolUse": ("before", "Bash|PowerShell"),
                "PostToolUse": ("after", "Bash|PowerShell|Write|Edit"),
                "PostToolUseFailure": ("after", "Bash|PowerShell"),
                "SessionEnd": ("end", None),
            },
            uses_bash_on_windows=True,
            call_id_keys=["tool_use_id"],
            edit_format="tool result",
            subagent_log="{parent}/subagents/agent-{subagent}.jsonl",
        ),
        github_accounts=["claude[bot]"],
        addresses=["noreply@anthropic.com"],
        shell_variables=["CLAUDECODE"],
    ),
    Agent(
        name="codex",
        sources=[
            Source(
                name="codex",
                reader="codex",
                places=["$CODEX_HOME|~/.codex"],
                lister=listing.codex,
            )
        ],
        hooks=Hooks(
            settings_file="hooks.json",
            events={
                "PreToolUse": ("before", "Bash"),
                "PostToolUse": ("after", "Bash|apply_patch"),
                "SessionEnd": ("end", None),
            },
            advice="Codex will ask you to trust them when it next starts",
            conversation_keys=["agent_id", "session_id"],  # a subagent has its own conversation
            call_id_keys=["tool_use_id"],
            edit_format="patch",
        ),
        github_accounts=["chatgpt-codex-connector[bot]", "openai-code-agent[bot]"],
        addresses=["codex@openai.com"],
        shell_variables=["CODEX_THREAD_ID"],
    ),
    Agent(
        name="copilot",
        sources=[
            Source(
                name="copilot",
                reader="copilot",
                places=["$COPILOT_HOME|~/.copilot"],
                lister=listing.matching("session-state/*.jsonl", "session-state/*/events.jsonl"),
            ),
            Source(
                name="copilot-vscode",
                reader="copilot_vscode",
                places=[f"{{config}}/{edition}/User" for edition in _VS_CODE_EDITIONS],
                lister=listing.copilot_vscode,
            ),
        ],
        hooks=Hooks(
            settings_file=os.path.join("hooks", "agent-git.json"),
            events={
                "preToolUse": ("before", None),
                "postToolUse": ("after", None),
                "postToolUseFailure": ("after", None),
                "sessionEnd": ("end", None),
            },
            layout="both shells",
            conversation_keys=["session_id", "sessionId"],
            default_log="session-state/{conversation}/events.jsonl",
        ),
        github_accounts=["copilot", "copilot[bot]", "copilot-swe-agent[bot]"],
        addresses=["copilot@github.com"],
    ),
    Agent(
        name="gemini-cli",
        sources=[
            Source(
                name="gemini-cli",
                reader="gemini_cli",
                places=["$GEMINI_CLI_HOME/.gemini|~/.gemini", "~/.cache/.gemini"],
                lister=listing.gemini_cli,
            )
        ],
        hooks=Hooks(
            settings_file="settings.json",
            events={
                "BeforeTool": ("before", "run_shell_command"),
                "AfterTool": ("after", "run_shell_command"),
                "SessionEnd": ("end", None),
            },
        ),
        github_accounts=["gemini-cli[bot]"],
        shell_variables=["GEMINI_CLI"],
    ),
    Agent(
        name="opencode",
        sources=[
            Source(
                name="opencode",
                reader="opencode",
                places=["{data}/opencode", "$OPENCODE_DB"],
                lister=listing.opencode,
            )
        ],
        github_accounts=["opencode-agent[bot]"],
    ),
    Agent(
        name="pi",
        sources=[
            Source(
                name="pi",
                reader="pi",
                places=["$PI_CODING_AGENT_DIR|~/.pi/agent", "$PI_CODING_AGENT_SESSION_DIR"],
                lister=listing.pi,
            )
        ],
    ),
    Agent(
        name="amazon-q",
        sources=[
            Source(
                name="amazon-q",
                reader="amazon_q",
                places=["{data}/amazon-q", "{data}/kiro-cli", "$KIRO_HOME|~/.kiro"],
                lister=listing.matching(
                    "data.sqlite3", "sessions/cli/*.jsonl", "sessions/*/*/messages.jsonl"
                ),
            )
        ],
        github_accounts=["amazon-q-developer[bot]", "kiro-agent[bot]"],
    ),
    Agent(
        name="cursor",
        sources=[
            Source(
                name="cursor",
                reader="cursor",
                places=["$CURSOR_CONFIG_DIR|~/.cursor"],
                lister=listing.cursor,
            )
        ],
        hooks=Hooks(
            settings_file="hooks.json",
            events={
                # Older releases have only the second of each pair. Where both run, one counts.
                "preToolUse": ("before", "Shell"),
                "beforeShellExecution": ("before", None),
                "postToolUse": ("after", "Shell"),
                "afterShellExecution": ("after", None),
                "afterFileEdit": ("after", None),
                "afterTabFileEdit": ("after", None),
                "sessionEnd": ("end", None),
            },
            layout="flat",
            conversation_keys=["conversation_id", "session_id"],
            signature_key="cursor_version",
            edit_format="file edit",
            replace_log=True,
        ),
        github_accounts=["cursor[bot]", "cursoragent"],
        addresses=["cursoragent@cursor.com"],
    ),
    Agent(
        name="amp",
        sources=[
            Source(
                name="amp",
                reader="amp",
                places=["{data}/amp"],
                lister=listing.matching("threads/*.json"),
            )
        ],
        addresses=["amp@ampcode.com"],
    ),
    Agent(
        name="qwen-code",
        sources=[
            Source(
                name="qwen-code",
                reader="qwen_code",
                places=["$QWEN_HOME|~/.qwen", "$QWEN_RUNTIME_DIR"],
                lister=listing.matching("projects/*/chats/**/*.jsonl"),
            )
        ],
    ),
    # We read no logs of these, and recognise only their commits.
    Agent(name="devin", github_accounts=["devin-ai-integration[bot]"]),
    Agent(name="droid", github_accounts=["factory-droid[bot]"]),
    Agent(name="jules", github_accounts=["google-labs-jules[bot]"]),
    Agent(name="openhands", addresses=["openhands@all-hands.dev"]),
)
# These hold the edits of any agent.
_OTHER_SOURCES = (
    Source(name="agent-trace", reader="sidecars.reader", places=[], lister=listing.sidecars),
    Source(
        name="agent-hooks",
        reader="captures.reader",
        places=["{state}/agent-git/captured"],
        lister=listing.captures,
    ),
)

_AGENTS_SOURCES = [source for agent in KNOWN_AGENTS for source in agent.sources]
_SOURCES = {source.name: source for source in (*_AGENTS_SOURCES, *_OTHER_SOURCES)}

NAMES = tuple(_SOURCES)  # of all sources, in the order in which they are read
AGENTS = tuple(agent.name for agent in KNOWN_AGENTS if agent.sources)  # whose logs we read
HOOKS = {agent.name: agent.hooks for agent in KNOWN_AGENTS if agent.hooks}


def load(name: str) -> Source:
    return _SOURCES[name]


def present() -> list[str]:
    """Name the sources that have a folder on this machine."""
    return [name for name, source in _SOURCES.items() if source.is_present()]


def folders(name: str) -> list[str]:
    """List the folders in which a source's logs may be, whether or not they exist."""
    return _SOURCES[name].folders()


def is_in_agents_shell() -> bool:
    """Say whether this process was started by a command that an agent ran."""
    variables = [name for agent in KNOWN_AGENTS for name in agent.shell_variables]
    return any(name in os.environ for name in (_SHARED_SHELL_VARIABLE, *variables))
