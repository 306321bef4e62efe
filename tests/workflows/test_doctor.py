from tests.support.endpoint import Raw


def faults(ran):
    return ran.code, [check["name"] for check in ran.json["checks"] if not check["ok"]]


def test_it_tries_the_endpoint_with_none_of_the_code(orders, endpoint):
    endpoint.script = ["ready", Raw(401)]
    assert faults(orders.run("doctor", "--json", env=endpoint.env)) == (0, [])
    assert "orders" not in endpoint.prompts[0]
    assert faults(orders.run("doctor", "--json", env=endpoint.env)) == (9, ["endpoint"])


def test_a_reasoning_model_is_asked_with_the_users_cap_and_may_spend_it(orders, endpoint):
    endpoint.script = [Raw(400, {"error": {"message": "max_tokens or model output limit was reached"}})]
    env = endpoint.env | {"GATEKEEPER_MAX_OUTPUT_TOKENS": "32000"}
    assert faults(orders.run("doctor", "--json", env=env)) == (0, [])
    assert endpoint.requests[0]["body"]["max_tokens"] == 32000


def test_one_fault_does_not_hide_the_next(project):
    ran = project.run("doctor", "--json", "--model", "m", cwd="../home", env={"GATEKEEPER_SANDBOX": "maybe"})
    assert faults(ran) == (9, ["git", "sandbox", "oracle", "endpoint"])
