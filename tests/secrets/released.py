"""Texts that the first release withheld, each with the fingerprints that it printed for them."""

import base64

from tests.support.orders import random_key


def key(length, prefix=""):
    return random_key(prefix, length)


_HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"
_CLAIMS = base64.urlsafe_b64encode(b'{"sub":"1234567","name":"Some Body"}').decode().rstrip("=")
_TOKEN = f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOi{key(30)}.{key(43)}"
TEXTS = {
    "quoted": f'client = Client("{key(40, "sk-")}")',
    "keyword": f'password = "{key(11)}"',
    "url": f'URL = "postgres://app:{key(12)}@db/app"',
    "longer than its pattern": f'x = "{key(44, "ghp_")}"',
    "connection string": f'x = "AccountName=a;AccountKey={key(86)}==;"',
    "with its name": f'aws_secret_access_key = "{key(20)}/{key(19)}"',
    "web token": f'headers = {{"Authorization": "Bearer {_TOKEN}"}}',
    "valid web token": f'x = "eyJhbGciOiJIUzI1NiJ9.{_CLAIMS}.{key(43)}"',
    "bot token": f"# 1234509876:{key(35)}",
    "web hook": f'x = "https://hooks.slack.com/services/T{key(8).upper()}/B{key(10).upper()}/{key(24)}"',
    "dotted": f'x = "SG.{key(22)}.{key(43)}"',
    "private key": f'x = """{_HEADER}\n{key(64)}\n{key(30)}/{key(33)}\n{_HEADER.replace("BEGIN", "END")}"""',
}
FINGERPRINTS = {
    "quoted": ["8919c20350c20cfc"],
    "keyword": ["93dbc6b6b09ff863"],
    "url": ["bbf0a600fca04624"],
    "longer than its pattern": ["5ae7c97b601aa509", "4bf7b27d6370dc49"],
    "connection string": ["70d432662a00b4d8", "83f9ab0509d89573"],
    "with its name": ["22d0681bd121218f", "a8950608e2b5e3ed"],
    "web token": ["eed4e3b6a65a439e", "9aeb80ac395a5396"],
    "valid web token": ["4b429fe871eacd28", "9136f0784e2872c9", "9aeb80ac395a5396"],
    "bot token": ["1dedf75ef5378a12", "0ef972ed077f3c53"],
    "web hook": ["28e28177e55271ce"],
    "dotted": ["0c2b546be695195a", "9aeb80ac395a5396"],
    "private key": ["41991af6b2b1a749", "6be75f0ace652eaa", "9f390ced16ab8e4c"],
}
