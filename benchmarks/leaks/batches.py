"""The cases. No two batches share a kind of key, a context or a package.

In a key's shape, `{hex:32}` is 32 random characters of that alphabet. In a context, `@@` is the key's place.
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Batch:
    keys: Mapping[str, str]  # planted in every context
    passwords: Mapping[str, str]  # nothing tells these from other text, so they go in named contexts alone
    named: tuple[str, ...]  # contexts that say that the value is a credential
    bare: tuple[str, ...]
    packages: tuple[str, ...]


DEVELOPMENT = Batch(
    keys={
        "openai": "sk-proj-{url:74}T3BlbkFJ{url:74}",
        "github": "ghp_{b62:36}",
        "aws id": "AKIA{b32:16}",
        "aws secret": "{b64:40}",
        "stripe": "sk_live_{b62:24}",
        "slack bot": "xoxb-{digit:12}-{digit:13}-{b62:24}",
        "google": "AIza{url:35}",
        "shopify": "shpat_{hex:32}",
        "digitalocean": "dop_v1_{hex:64}",
        "hugging face": "hf_{letter:34}",
        "sendgrid": "SG.{url:22}.{url:43}",
        "jwt": "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOi{b62:30}.{url:43}",
        "mailgun": "key-{hex:32}",
        "hex 32": "{hex:32}",
        "hex 40": "{hex:40}",
        "base 62, 32": "{b62:32}",
        "base 36, 32": "{b36:32}",
    },
    passwords={
        "random 16": "{b62:16}",
        "random 10": "{b62:10}",
        "word and year": "{word:1}{digit:4}!",
        "uuid": "{hex:8}-{hex:4}-4{hex:3}-a{hex:3}-{hex:12}",
    },
    named=(
        'API_KEY = "@@"',
        'password: str = "@@"',
        'URL = "https://api.example.test/v1?api_key=@@"',
        'HEADERS = {"Authorization": "Bearer @@"}',
        'DB = "Server=db;User Id=sa;Password=@@;"',
        '{"name": "login", "argv": ["tool", "--password", "@@"]}',
        "the API key is @@",
        'token = os.environ.get("SERVICE_TOKEN", "@@")',
        "export DEPLOY_SECRET=@@",
        'engine = create_engine("postgresql://app:@@@db/app")',
        "connect(host, user='app', passwd='@@')",
        "  client_secret: @@",
        'config["auth_token"] = "@@"',
        'requests.get(url, auth=("admin", "@@"))',
    ),
    bare=('client = Client("@@")', "# the old one was @@", 'VALUES = ["@@", "other"]', "x = b'@@'"),
    packages=(
        "requests==2.32.3",
        "flask==3.0.3",
        "click==8.1.7",
        "paramiko==3.5.0",
        "redis==5.2.0",
        "oauthlib==3.2.2",
        "rich==13.9.4",
        "httpie==3.2.4",
        "tornado==6.4.2",
        "celery==5.4.0",
    ),
)

HELD_OUT = Batch(
    keys={
        "anthropic": "sk-ant-api03-{url:93}AA",
        "github fine-grained": "github_pat_{b62:22}_{b62:59}",
        "gitlab": "glpat-{url:20}",
        "npm": "npm_{b62:36}",
        "pypi": "pypi-AgEIcHlwaS5vcmc{url:70}",
        "twilio": "SK{hex:32}",
        "telegram": "{digit:10}:AA{url:33}",
        "databricks": "dapi{hex:32}",
        "groq": "gsk_{b62:52}",
        "linear": "lin_api_{b62:40}",
        "mailchimp": "{hex:32}-us{digit:2}",
        "azure storage": "{b64:86}==",
        "vault": "hvs.{url:95}",
        "new relic": "NRAK-{upper:27}",
        "google oauth": "GOCSPX-{url:28}",
        "hex 64": "{hex:64}",
        "base 62, 24": "{b62:24}",
        "url-safe 43": "{url:43}",
    },
    passwords={
        "random 12": "{b62:12}",
        "with signs": "{b62:5}#{b62:4}!{b62:5}",
        "two words": "{word:1}-{word:1}-{digit:2}",
        "hex 20": "{hex:20}",
    },
    named=(
        'self._access_token = "@@"',
        'def login(user, password="@@"):',
        'session.headers["X-Api-Key"] = "@@"',
        "curl -H 'Authorization: token @@' https://example.test",
        '{"env": {"DB_PASSWORD": "@@"}}',
        'parser.add_argument("--token", default="@@")',
        "<password>@@</password>",
        'BROKER = "amqp://worker:@@@queue:5672/"',
        "# staging password: @@",
        'SECRET_KEY = (\n    "@@"\n)',
        "const apiKey = `@@`;",
        'smtp.login("bot@example.test", "@@")',
        'subprocess.run(["deploy", "--api-key=@@"])',
        'if supplied_token == "@@":',
    ),
    bare=(
        'bot = Bot("@@", timeout=5)',
        '"""Talks to the service with @@ for now."""',
        'ACCOUNTS = {"prod": "@@"}',
        'get(f"https://example.test/hook/@@/{name}")',
    ),
    packages=(
        "urllib3==2.2.3",
        "werkzeug==3.1.3",
        "jinja2==3.1.4",
        "pymongo==4.10.1",
        "twine==5.1.1",
        "scrapy==2.12.0",
        "pytest==8.3.3",
        "docker==7.1.0",
        "alembic==1.14.0",
        "tweepy==4.14.0",
    ),
)

BATCHES = {"development": DEVELOPMENT, "held-out": HELD_OUT}
