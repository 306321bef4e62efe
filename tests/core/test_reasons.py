import copy
import pickle
import re
from pathlib import Path

import gatekeeper
from gatekeeper.core.reasons import Reason
from gatekeeper.core.status import Status
from tests.support.verdicts_page import PAGE, with_current_tables


def test_the_tables_in_the_docs_are_up_to_date():
    page = PAGE.read_text()
    assert page == with_current_tables(page), "regenerate them: python -m tests.support.verdicts_page"


def test_every_reason_is_used_and_only_with_its_own_statuses():
    source = "".join(path.read_text() for path in Path(gatekeeper.__file__).parent.rglob("*.py"))
    assert set(re.findall(r"\bReason\.([A-Z_]+)\b", source)) == set(Reason.__members__)
    for status, reason in re.findall(r"\(\s*Status\.(\w+),\s+Reason\.(\w+)", source):
        assert Status[status] in Reason[reason].statuses, reason


def test_a_reason_from_a_later_version_keeps_its_slug():
    later = Reason("from-the-future")
    assert later == copy.deepcopy(later) == pickle.loads(pickle.dumps(later)) == "from-the-future"
    assert later not in list(Reason)
