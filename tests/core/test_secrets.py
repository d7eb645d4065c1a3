import pytest

from cltree.core.secrets import looks_secret, mask_tokens

# ruff: noqa: SIM905
SECRET = """
    id_rsa_work .env-prod service-account.json .kube/config .vault-token .env a/.env.local .env_old
    prod.env .env.bak .env~ .envrc.local .dev.vars .ssh/work /home/me/.aws/credentials TLS.PEM
    .docker/config.json /home/me/.config/gh/hosts.yml x.tfstate terraform.tfstate.backup
    prod.auto.tfvars.json serviceAccountKey.json shop-firebase-adminsdk-ab1.json token.json
    client_secret_12.apps.googleusercontent.com.json secrets.prod.yaml k8s/db-secret.yaml
    secrets/prod/db.yaml secrets/db_password deploy_key github_ed25519 ssh_host_rsa_key
    AuthKey_AB12.p8 example.com.key server.key.old .git-credentials .claude/.credentials.json
    kubeconfig-prod.yaml prod.kubeconfig .vault_pass.txt api_key.txt passwords.csv .s3cfg
    wp-config.php .streamlit/secrets.toml .secrets me_accessKeys.csv .zsh_history office.ovpn
""".split()
ORDINARY = """
    secrets_manager.py password.controller.ts .env.example .env.local.sample example.env id_rsa.pub
    .ssh/id_rsa.pub tokenizer.json tokens.json design-tokens.json token.go credentials.ts .env.d.ts
    config.json docker/config.json config src/secrets/store.go docs/secrets.md environment.yml
    secrets.example.yaml terraform.tfvars.example templates/serviceaccount.yaml sealed-secret.yaml
    .github/workflows/secret-scan.yml locales/reset-password.json keys.json keymap.toml server.crt
    /home/me/secrets/shop/src/a.json .environment Makefile a.log .secrets.baseline . ~
""".split()
# Joined here, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5" * 4
JWT = f"eyJ{BODY}.eyJ{BODY}.{BODY}"


@pytest.mark.parametrize("path", SECRET)
def test_secrets_file(path):
    assert looks_secret(path)


@pytest.mark.parametrize("path", [*ORDINARY, ""])
def test_ordinary_file(path):
    assert not looks_secret(path)


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        *(
            ("use {}, please", prefix + BODY)
            for prefix in ("ghp_", "github_pat_", "sk-ant-api03-", "sk-", "xoxb-12-", "glpat-")
        ),
        ("({})", "AIza" + BODY),
        ("id {}.", "AKIA" + "ABCD1234" * 2),
        ("a {} b", JWT),
        ("-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY----- ok", f"\n{BODY}\nab==\n"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----{}", f"\r\n{BODY}"),
        ("psql postgres://me:{}@db:5432/shop", "p@ss"),
        ("redis://:{}@cache", "hunter"),
        ("git clone https://{}@host/a.git", BODY),
        ("curl -H 'Authorization: Bearer {}' x", "abc"),
        ('curl -H "X-Api-Key: {}" x', BODY),
        ("curl -s -u me:{} x", "hunter"),
        ("NPM_TOKEN={} npm publish", "abc"),
        ("export DB_PASSWORD={}; run", "'two words'"),
        ("AWS_SECRET_ACCESS_KEY={}", "ab/cd+ef"),
        ("/a?access_token={}&b=1", "abc"),
        ("login --password {} --user me", "hunter"),
        ("login --api-key={}", "hunter"),
        ("mysql -u me -p{} shop", "hunter"),
        ('"client_secret": {},', '"hunter"'),
        ("password: {}", "hunter2024"),
    ],
)
def test_token_is_masked(around, secret):
    masked = around.format("***")
    assert mask_tokens(around.format(secret)) == masked
    assert mask_tokens(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Fix the token: it expires early. The password is checked in @src/auth/password.ts:12",
        "git show f2e3b29 53aeca0d1f0a36db78b76d56467a59f0a36db712",
        "ssh://git@host:22/a.git http://localhost:8080/@me",
        "max_tokens=100 --password-stdin --token-file a.txt TOKEN=$TOKEN if token == other",
        "task-runner-for-all-the-tests sk-learn-model-selection-notes hf_hub_download_with_retry",
        "Authorization: who may do what? The bearer of bad news",
        "it starts with -----BEGIN PRIVATE KEY----- and then fails",
    ],
)
def test_ordinary_text_is_unchanged(text):
    assert mask_tokens(text) == text


@pytest.mark.parametrize(
    "path", [".claude.json", ".modal.toml", "cookies.txt", "wg0.conf", "#.env#", "openai_key.txt"]
)
def test_the_logins_of_other_tools_are_secret(path):
    assert looks_secret(path)


@pytest.mark.parametrize(
    "path",
    [
        *("locales/en/auth.json", "i18n/de/password.json", "res/drawable/ic_password.xml"),
        ".github/workflows/rotate-secrets.yml",
    ],
)
def test_translations_layouts_and_workflows_are_not_secret(path):
    assert not looks_secret(path)
    assert looks_secret(path.rpartition("/")[0] + "/.env")


@pytest.mark.parametrize(
    ("before", "key"),
    [
        ("use ", "sk-proj-" + "aB3_E5fG7h-" * 9),
        ("a\\n", "ghp_" + "aB3dE5fG7h" * 4),
        ("OPENAI_KEY=", "abcdef0123456789abcdef"),
    ],
    ids=["many dashes", "after an escape", "any key"],
)
def test_keys_in_awkward_places_are_masked(before, key):
    assert mask_tokens(before + key) == before + "***"
