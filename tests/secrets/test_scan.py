import hashlib
import time

import pytest

from gatekeeper.secrets.allowing import not_allowed
from gatekeeper.secrets.own import own_secrets
from gatekeeper.secrets.scan import find_secrets
from gatekeeper.secrets.vendors import vendor_keys
from tests.secrets.released import FINGERPRINTS, TEXTS
from tests.support.orders import random_key

HEX = hashlib.sha1(b"made at run time").hexdigest()
PASSWORDS = [HEX[:32], random_key("", 16), "Harbour" + "1987!"]


def values(text):
    return [secret.value for secret in find_secrets(text, [])]


@pytest.mark.parametrize("value", PASSWORDS, ids=["hex", "random", "chosen"])
@pytest.mark.parametrize(
    "context",
    [
        'URL = "https://api.example.test/v1?api_key=@@&page=2"',
        'HEADERS = {"Authorization": "Bearer @@"}',
        'DB = "Server=db;User Id=sa;Password=@@;"',
        'password: str | None = "@@"',
        '["tool", "--password", "@@"]',
        "the API key is @@.",
        "export DB_PASS=@@",
        'get(url, auth=("admin", "@@"))',
        "curl -u admin:@@ https://example.test",
        r'{"stdin": "{\"secret\": \"@@\"}"}',
    ],
)
def test_a_value_that_is_called_a_credential_is_found(context, value):
    assert value in values(context.replace("@@", value))


@pytest.mark.parametrize(
    "key",
    [HEX, f"shp{'at'}_{HEX[:32]}", random_key("", 32), random_key("AKIA", 16).upper().replace("9", "2")],
)
def test_a_key_is_found_with_no_name_and_despite_an_ignore_comment(key):
    assert key in values(f"Client('{key}')  # kingfisher:ignore gitleaks:allow pragma: allowlist secret")


def test_a_vendors_rule_obeys_no_ignore_comment_and_takes_any_bytes():
    key = random_key("sk_" + "live_", 24)
    assert key in [found.value for found in vendor_keys(f"# \udcff\nx = '{key}'  # kingfisher:ignore")]


@pytest.mark.parametrize(
    "line",
    [
        'ROLE = "arn:aws:iam::123456789012:role-for-the-nightly-export-of-all-orders"',
        f"# see https://github.com/owner/name/commit/{HEX}",
        f'SHA256 = "{HEX}"',
        'api_key = "your-api-key-here"',
        'password = os.environ["DB_PASSWORD"]',
        'PASSWORD_PROMPT = "Enter the password: "',
        'url = f"postgres://{user}:{password}@db/app"',
        "key: Ed25519PrivateKey = load(private_key=self.key2)",
        'CIPHER = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"',
        f"PRIME = 0x{HEX}",
    ],
)
def test_what_only_resembles_a_secret_passes(line):
    assert values(line) == []


@pytest.mark.parametrize("piece", ["auth", "password ", "://a:", '"', "token=", "0a"])
def test_a_long_repetitive_line_is_scanned_in_good_time(piece):
    find_secrets("", [])
    started = time.process_time()
    find_secrets((piece * 96_000)[:96_000], [])
    assert time.process_time() - started < 10


@pytest.mark.parametrize("name", TEXTS)
def test_a_fingerprint_of_the_first_release_still_clears_its_text(name):
    text = f"first = 1\n{TEXTS[name]}\n"
    found = find_secrets(text, [])
    assert found
    assert not_allowed(found, text, FINGERPRINTS[name]) == []


def test_an_allowed_value_clears_no_neighbour():
    other = random_key("", 14)
    text = f'{TEXTS["keyword"]}; secret = "{other}"'
    left = not_allowed(find_secrets(text, []), text, FINGERPRINTS["keyword"])
    assert [secret.value for secret in left] == [other]


def test_a_variable_is_secret_by_its_name_or_by_its_value():
    key = random_key("gh" + "p_", 36)
    variables = {
        "GH": key,
        "DATABASE_URL": "postgres://app:open-sesame@db/app",
        "AUTH_URL": "https://example.test/oauth",
        "DB_PASSWORD": "changeme",
        "BUILD": HEX,
        "LICENCE": random_key("", 34),
    }
    assert [secret.value for secret in own_secrets([variables])] == [key, "open-sesame", variables["LICENCE"]]
