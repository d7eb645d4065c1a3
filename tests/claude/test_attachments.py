import pytest

from cltree.claude.attachments import why_not_attached
from cltree.core.secrets import looks_secret


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", b"x" * 262_144, ""),
        ("a.txt", b"x" * 262_145, "too large"),
        ("a.PNG", b"\0" * 300_000, ""),
        ("a", b"\0", "binary"),
        ("a.dat", b"text", "binary"),
    ],
    ids=["limit", "over", "image", "content", "suffix"],
)
def test_what_will_not_attach(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    assert why_not_attached(str(tmp_path / name)) == reason


def test_what_looks_secret():
    secrets = [".env", "a/.env.local", "prod.env", ".ssh/id_rsa", "TLS.PEM", "x.tfstate"]
    others = [".env.example", "id_rsa.pub", "environment.py", "keys.py", ".env/bin/python"]
    assert [name for name in secrets + others if looks_secret(name)] == secrets
