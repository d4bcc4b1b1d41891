import pytest

from graphdot.analysis.costs.units import format_count


@pytest.mark.parametrize(
    ("count", "text"), [(999, "999"), (999_600, "1 M"), (25_557_032, "25.6 M"), (1234 * 10**12, "1,234 T")]
)
def test_a_count_has_no_exponent(count, text):
    assert format_count(count) == text
