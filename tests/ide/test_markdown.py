import pytest

from graphdot.ide.markdown import as_prose


@pytest.mark.parametrize(
    ("markdown", "prose"),
    [
        (
            "It has **multidirectional** broadcasting; see [the doc](Broadcasting.md).",
            "It has multidirectional broadcasting; see the doc.",
        ),
        (
            "As [`np.dot`](https://example.org/a_(b)) does, at <https://example.org>",
            "As np.dot does, at https://example.org",
        ),
        ("Gives `x**2 * y`, or x**2 + y**2, or a*b*c", "Gives x**2 * y, or x**2 + y**2, or a*b*c"),
        ("%a = Loop[body](%n) and f[i](x)", "%a = Loop[body](%n) and f[i](x)"),
        (
            "\nOne line\nand the next.\n\n* an item\n* another\n",
            "One line and the next.\n\n* an item\n* another",
        ),
        ("Thus:\n\n```python\na = 1\nb = 2\n```", "Thus:\n\na = 1\nb = 2"),
    ],
)
def test_documentation_becomes_plain_text(markdown, prose):
    assert as_prose(markdown) == prose
