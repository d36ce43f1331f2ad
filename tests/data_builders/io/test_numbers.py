import pytest

from data_builders.io.numbers import parse_count, parse_number


@pytest.mark.parametrize(
    ("value", "plain", "formatted"),
    [
        ("−０.５", -0.5, -0.5),
        ("'+3", 3, 3),
        ("0,5", 0.5, 0.5),
        ("1.5E+03", 1500, 1500),
        ("1,234", None, 1234),
        ("1 234 567.5", None, 1234567.5),
        ("61%", None, 61),
        ("1.1万+", None, 11000),
        ("nan", None, None),
        ("1,2,3", None, None),
        ("", None, None),
    ],
)
def test_parse_number(value, plain, formatted):
    assert (parse_number(value), parse_number(value, formatted=True)) == (plain, formatted)


def test_parse_count():
    values = ["1.234", "1,234", "1234.0", "1.234万", "1.5", "-1"]
    assert list(map(parse_count, values)) == [1234, 1234, 1234, 12340, None, None]
