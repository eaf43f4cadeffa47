"""Against what SIS and ncvreg really returned. R is not needed."""

import pytest

from r_bridge import record, validate
from r_bridge.comparisons import COMPARISONS, SIS_SCREEN


@pytest.mark.parametrize(
    "comparison",
    [each for each in COMPARISONS if each.recorded_as],
    ids=lambda comparison: comparison.title,
)
def test_agrees_with_the_record(comparison):
    outcome = validate.compare(comparison, recorded=True)
    assert outcome.result == "agree", outcome.remarks


def test_the_record_is_not_used_for_other_data():
    case = next(iter(SIS_SCREEN.cases()))
    with pytest.raises(LookupError):
        record.recorded(SIS_SCREEN, case._replace(y=case.y[::-1]))
