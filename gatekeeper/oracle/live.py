"""The one run of a scenario that asks the real servers."""

from dataclasses import replace

import msgspec

from gatekeeper.core.encoding import decode_lossless
from gatekeeper.core.limits import MIB, SCENARIO_FILE_BYTES
from gatekeeper.oracle import conditions
from gatekeeper.oracle.credentials import Scrubber
from gatekeeper.oracle.exchanges import Exchange, Replay, dummy_for, dump_replay
from gatekeeper.oracle.runner import run_scenario
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session, last_words
from gatekeeper.oracle.unfit import why_unfit
from gatekeeper.secrets.own import own_secrets, secrets_near
from gatekeeper.secrets.redaction import holds

_NO_REQUEST = (
    'it sent no request that can be replayed. "http" works for Python programs that are started without -I, -E or '
    "-S. Remove the key, or give the scenario a command that sends one"
)


def with_fresh_replies(session: Session, scenario: Scenario) -> Scenario | str:
    """The scenario with the replies that it gets today, or else why it can't have them."""
    with session.scratch() as scratch:
        scratch.lay({})
        result = run_scenario(session.project, replace(scenario, http=Replay(is_live=True)), scratch)
        log = list(conditions.http_log(scratch))
    if problem := why_unfit(result, session.sandbox):
        return problem
    answered = [entry["exchange"] for entry in log if "exchange" in entry]
    if not log:
        return _NO_REQUEST
    if len(answered) < len(log) - len(answered):
        said = "".join(last_words(result)[-1:])
        return f"a request got no reply ({said or 'it printed nothing'}). Check that the server is up"

    passed = {name: session.env[name] for name in session.project.config.pass_env if name in session.env}
    variables = {name: value for name, value in passed.items() if own_secrets([{name: value}])}
    secrets = [secret for secret in secrets_near(session.project.root) if not secret.is_plain_word]
    known = {secret.value: dummy_for("secret") for secret in secrets}
    known |= {value: dummy_for(name) for name, value in variables.items()}
    scrubber = Scrubber(known, lambda name, _: dummy_for(name))
    exchanges = [_scrubbed(msgspec.convert(each, Exchange), scrubber) for each in answered]
    replay = Replay(tuple(exchanges), tuple(variables))
    stored = dump_replay(replay)
    if len(stored) > SCENARIO_FILE_BYTES:
        return f"its replies are over {SCENARIO_FILE_BYTES // MIB} MiB. Have it ask for less"
    if left := [secret for secret in secrets if holds(stored.decode(), secret)]:
        return f"a reply holds part of a secret ({left[0].kind}), and replies get committed. Ask for another"
    return replace(scenario, http=replay)


def _scrubbed(exchange: Exchange, scrubber: Scrubber) -> Exchange:
    body = scrubber.text(decode_lossless(exchange.data)).encode(errors="surrogateescape")
    headers = tuple(map(scrubber.header, exchange.headers))
    return msgspec.structs.replace(exchange, url=scrubber.url(exchange.url), headers=headers).with_data(body)
