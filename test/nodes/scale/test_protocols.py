"""Lines as the makers' manuals and public drivers give them."""

import pytest

from primos_ros.nodes.scale.protocols import PROTOCOLS, LineReader


@pytest.mark.parametrize(
    ("protocol", "line", "grams", "stable"),
    [
        ("mt-sics", "S S     100.00 g", 100, True),
        ("mt-sics", "S D      -0.68 g", -0.68, False),
        ("mt-sics", "S S     0.1205 kg", 120.5, True),
        ("a&d", "ST,+00123.45  g", 123.45, True),
        ("a&d", "US,-00012,50  g", -12.5, False),
        ("a&d", "ST,+0002.000 oz", 56.699, True),
        ("ohaus", "      53.98 g     ", 53.98, True),
        ("ohaus", "       0.01     g ?  N", 0.01, False),
        ("ohaus", "   123.4 g  *     G", 123.4, True),
        ("ohaus", "-   1.250 kg NET", -1250, True),
        ("kern", "      152.3 g  ", 152.3, True),
        ("kern", " -      4.0 g  ", -4, True),
    ],
)
def test_a_line_gives_grams_and_the_stable_flag(protocol, line, grams, stable):
    reading = LineReader(PROTOCOLS[protocol]).read(line)
    assert reading == (pytest.approx(grams, abs=1e-3), stable)


@pytest.mark.parametrize(
    ("protocol", "line", "cause"),
    [
        ("mt-sics", "S +", "overload"),
        ("mt-sics", "S I", "no weight"),
        ("mt-sics", "ES", "no weight"),
        ("a&d", "OL,+9999999E+19", "overload"),
        ("a&d", "QT,+00000025 PC", "no weight"),
        ("ohaus", "     25 PCS", "'pcs'"),
        ("ohaus", "   50.00 g    T", "no weight"),
        ("kern", "      Error", "no weight"),
        ("kern", "      152.3", "not named its unit"),
        ("kern", "S S     100.00 g", "another protocol"),
    ],
)
def test_any_other_line_is_no_weight(protocol, line, cause):
    with pytest.raises(ValueError, match=cause):
        LineReader(PROTOCOLS[protocol]).read(line)


def test_an_unstable_kern_line_has_the_unit_of_the_last_stable_one():
    reader = LineReader(PROTOCOLS["kern"])
    reader.read("      0.100 kg ")
    assert reader.read("      0.152    ") == (152, False)
