"""What is secret: files by their path, tokens by their shape. Hooks import this; keep it light."""

import re

MASK = "***"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NAMES = _words("""
    .envrc .flaskenv .netrc _netrc .authinfo .npmrc .pypirc .pgpass pgpass.conf .pg_service.conf
    .my.cnf .mylogin.cnf .htpasswd htpasswd .htdigest proftpdpasswd .dockercfg .dockerconfigjson
    .s3cfg .boto .passwd-s3fs rclone.conf .terraformrc terraform.rc credentials.tfrc.json
    .databrickscfg .sentryclirc .tugboat .msmtprc .fetchmailrc .ftpconfig .remote-sync.json
    sftp-config.json sitemanager.xml recentservers.xml logins.json key3.db key4.db wallet.dat
    credentials.db access_tokens.db accesstokens.json msal_token_cache.json auth.json
    local.settings.json key.properties keystore.properties signing.properties
    settings-security.xml wp-config.php secret_token.rb secrets.py secrets.h arduino_secrets.h
    .bash_history .zsh_history .sh_history .python_history .node_repl_history .irb_history
    .mysql_history .psql_history .rediscli_history .sqlite_history .dbshell fish_history
    .claude.json .modal.toml .wakatime.cfg cookies.txt wg0.conf
""")
# These names are ordinary anywhere else.
_NAMES_IN_FOLDERS = _words("""
    .docker/config.json .vscode/sftp.json .idea/webservers.xml .m2/settings.xml .bundle/config
    .gradle/gradle.properties .dbt/profiles.yml .snowflake/connections.toml .config/hub
    gh/hosts.yml doctl/config.yaml .kaggle/kaggle.json age/keys.txt etc/shadow etc/gshadow
""")
_EXTENSIONS = _words("""
    env pem key p8 pk8 pkcs8 p12 pkcs12 pfx ppk jks jceks bks keystore keytab ovpn kdb kdbx
    psafe3 1pif 1pux keychain keychain-db tfvars tfstate publishsettings kubeconfig token
    secret secrets credentials creds
""")
_KEY_FOLDERS = _words(".ssh .aws .kube .gnupg .secrets .password-store")
_SECRET_FOLDERS = _words("secret secrets")
# Here "password" and "auth" name a screen or a job.
_WORDING_FOLDERS = _words(
    "locale locales i18n lang translations messages drawable layout workflows"
)
# Files that hold values. Any other extension is taken for source code or a document.
_DATA = _words("json yaml yml toml ini cfg conf properties xml txt csv pickle asc gpg") | {""}
_COPIES = _words("bak backup old orig save swp copy")
_SAMPLES = _words("example examples sample template tmpl tpl dist defaults schema pub")
# .env.d.ts and id_rsa_test.go are about secrets, and hold none.
_SOURCE = _words("py js mjs cjs ts mts cts jsx tsx go rs rb java c h md rst html")
_STAGES = _words("local dev development test qa stage staging prod production live private")
_WORD_BREAKS = str.maketrans("._-", "   ")
_HINT = r"env|secret|cred|token|pass|key|kubeconfig|account|adminsdk|sa|25519|vars|tfstate"
_may_be_secret = re.compile(_HINT).search
# Matched against the words of a data file's name, without the stage: "db secret".
_SECRET_WORDS = (
    r"(?<!sealed )(?<!external )\bsecrets?$|\bclient secret\b|\b(credentials?|creds|token)$"
    r"|(?<!reset )(?<!forgot )(?<!change )\bpasswords?$|\bvault ?pass$|kubeconfig"
    r"|\b(api|access|secret|private|signing|deploy|ssh|openai|anthropic) ?keys?$"
)
_SERVICE_ACCOUNT_WORDS = r"service ?account|\bfirebase adminsdk\b|\b(sa|gcp|gcloud) key$"
_SECRET_NAME = (
    r"^\.env(rc)?($|[._-])|\.env\.(local|dev|prod|stag)|^\.dev\.vars|\.tf(vars|state)\."
    r"|^id_(rsa|dsa|ecdsa|ed25519)|[_-](rsa|dsa|ecdsa|ed25519)(_key)?$|^env\.(local|prod\w*)$"
)


def looks_secret(path: str) -> bool:
    """Whether the path, relative or absolute, is that of a file of keys, tokens or passwords."""
    folder, _, name = path.lower().rpartition("/")
    stem, extension = _split(name := name.strip("~#"))
    for _ in range(2):  # A backup is as secret as its original.
        if stem and extension in _COPIES:
            stem, extension = _split(name := stem)
    if name == "auth.json" and _holds_wording(folder):
        return False
    if name in _NAMES or f"{folder.rpartition('/')[2]}/{name}" in _NAMES_IN_FOLDERS:
        return True
    if extension in _SOURCE and "." not in folder:
        return False
    folders = folder.split("/")
    if not _KEY_FOLDERS.isdisjoint(folders):
        return extension != "pub"
    # The far end of an absolute path says where the project is, not what the file is.
    near = folders[-2:] if path.startswith("/") else folders
    is_kept_apart = extension in _DATA and not _SECRET_FOLDERS.isdisjoint(near)
    if extension in _SOURCE or not (
        is_kept_apart or extension in _EXTENSIONS or _may_be_secret(name)
    ):
        return False
    words = name.translate(_WORD_BREAKS).split()
    # Only at either end: example.com.key is a key.
    if _SAMPLES.intersection(words[-2:]) or (words[1:2] != ["com"] and _SAMPLES & {*words[:1]}):
        return False
    if is_kept_apart or extension in _EXTENSIONS or re.search(_SECRET_NAME, name):
        return True
    if (extension not in _DATA and extension not in _STAGES) or _holds_wording(folder):
        return False
    words = stem.translate(_WORD_BREAKS).split()
    said = " ".join(word for word in words if word not in _STAGES and not word.isdigit())
    is_account = extension == "json" and re.search(_SERVICE_ACCOUNT_WORDS, said)
    return bool(is_account or re.search(_SECRET_WORDS, said))


def _holds_wording(folder: str) -> bool:
    folders = folder.split("/")
    return not _WORDING_FOLDERS.isdisjoint(folders[-2:]) and _KEY_FOLDERS.isdisjoint(folders)


def _split(name: str) -> tuple[str, str]:
    """The stem and the extension. The dot that hides a file starts no extension."""
    stem, _, extension = name.rpartition(".")
    return (stem, extension) if stem else (name, "")


# Every pattern starts at a word's edge and gives nothing back, so that time stays linear.
_KEY_FORMATS = r"""(?x)(?:(?<![\w-])|(?<=\\[nt]))(?:
    (?:gh[pousr]_|github_pat_|npm_|hf_|do[opr]_v1_|shp(?:at|ss|ca|pa)_|lin_api_|gsk_|r8_|sbp_
      |whsec_|[sr]k_(?:live|test)_|dckr_pat_)(?=[\w-]{0,40}[A-Z\d])[A-Za-z\d][\w-]{19,}+
  | (?:sk-|xai-|pplx-|gl(?:pat|rt|dt|ptt)-|xox[a-z]-|xapp-|GOCSPX-)
      (?=[\w-]{0,40}[A-Za-z\d]{12})(?=[\w-]{0,60}[A-Z\d])[\w-]{20,}+
  | sk-(?:ant|proj|svcacct|admin)-(?=[\w-]{0,60}[A-Z])[\w-]{40,}+
  | (?:AKIA|ASIA)[A-Z\d]{16}\b | AIza[\w-]{35,}+ | dapi[a-f\d]{32}\b
  | (?:pypi-AgE|ya29\.|hv[sb]\.|AGE-SECRET-KEY-1|ATATT3)[\w-]{20,}+
  | SG\.[\w-]{16,}+\.[\w-]{16,}+ | \d{8,10}:AA[\w-]{33}\b
  | eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+
)"""
_PRIVATE_KEY = (
    r"(?s)(-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----)"
    r"(?=(?:\s|\\n)*+(?:[A-Za-z\d+/]{16}|[\w-]{1,20}: ))"
    r".*?(?=-----END |\Z)"
)
_SECRET_NAME_END = (
    r"(?:token|secret|pass(?:word|wd|phrase)|[_-](?:pass|pat)|credentials"
    r"|(?:api|access|secret|private|account|signing|encryption|master|auth)[_-]?key|key_base)"
)
# A variable, a command or a placeholder in a value's place is no secret.
_QUOTED = r"""(?:"(?![$<])[^"\n]{1,4096}+"|'(?![$<])[^'\n]{1,4096}+')"""
_BARE = r"""(?![$<{(=-])[^\s"'`&;]++"""
_VALUE = rf"(?:{_QUOTED}|{_BARE})"
# Each pattern below needs one of these in its line. A long log has few such lines.
_LABEL_HINT = (
    "://|slack|discord|authorization|bearer|token|secret|pass(?!ed)|[_-]pat|credentials|key|sig"
    "|curl|mysql"
)
# What the first group matches stays, and the rest is masked.
_LABELLED = (
    r"(://[^\s/:@]*+:)(?![$<{])[^\s/]+(?=@)",
    r"(https?://)[\w-]{32,}+(?=@)",
    r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]{20,}+",
    r"""(?i)(authorization["']?: {0,8}["']?(?:bearer|basic|token) {1,8})""" + _BARE,
    r"(?i)(\bbearer |authorization: )(?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{16,}+",
    rf"(?i)({_SECRET_NAME_END}=|[?&](?:key|sig|signature)=){_VALUE}",
    r"""(_KEY=["']?)(?=[A-Za-z]{0,40}\d)[A-Za-z\d+/]{20}[\w+/=-]*+""",
    rf"""(?i)({_SECRET_NAME_END}["']? {{0,8}}[:=] {{0,8}})"""
    # After a colon prose goes on too, so a bare value must mix letters and digits.
    rf"(?:{_QUOTED}|(?=[\w+/=!@#%*-]{{8}})(?=\S{{0,40}}\d)(?=\S{{0,40}}[a-z]){_BARE})",
    rf"(?i)((?<![\w-])--[\w-]{{0,40}}{_SECRET_NAME_END} {{1,8}}){_VALUE}",
    rf"""(\bcurl [^\n|;]{{0,200}}?(?<= )(?:-u|--user) ["']?[^\s:]{{1,100}}+:){_BARE}""",
    rf"(\bmysql(?:dump|admin)? [^\n|;]{{0,200}}?(?<= )-p|\bsshpass -p ?){_VALUE}",
)


def mask_tokens(text: str) -> str:
    """Replace keys, tokens and passwords with a mask, and keep the names that introduce them."""
    lines = re.sub(_PRIVATE_KEY, rf"\g<1>{MASK}", text).split("\n")
    has_label = re.compile(_LABEL_HINT).search
    for place, line in enumerate(lines):
        for pattern in _LABELLED if has_label(line.lower()) else ():
            lines[place] = re.sub(pattern, rf"\g<1>{MASK}", lines[place])
    return re.sub(_KEY_FORMATS, MASK, "\n".join(lines))
