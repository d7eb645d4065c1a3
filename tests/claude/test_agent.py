import pytest

from cltree.claude.agent import agent_name


@pytest.mark.parametrize(
    ("command", "reported", "name"),
    [
        ("/bin/claude", "", "Claude"),
        ("/bin/claude codex", "", "Claude"),
        ("/bin/bash", "claude-code", "Claude"),
        ("/bin/bash", "codex", "Codex"),
        ("/bin/codex-x86_64 resume", "", "Codex"),
        ("/bin/npx -y @openai/codex@latest", "", "Codex"),
        ("/bin/gemini", "\u202e", "Gemini"),
        ("/bin/my-wrapper", "", "Claude"),
    ],
)
def test_the_agent_is_named_by_its_report_or_else_its_command(command, reported, name):
    assert agent_name(command.split(), reported) == name
