"""The suffix array and its repeats, against their definitions."""

from hypothesis import given
from hypothesis import strategies as st

from fortflow.analysis.clones.suffixes import maximal_repeats, suffix_array

TOKENS = st.lists(st.integers(0, 2), max_size=40)


@given(TOKENS)
def test_suffixes_are_sorted(tokens):
    assert suffix_array(tokens) == sorted(range(len(tokens)), key=lambda at: tokens[at:])


@given(TOKENS)
def test_repeats_are_maximal_and_none_with_few_places_is_missed(tokens):
    places: dict[tuple[int, ...], list[int]] = {}
    for at in range(len(tokens)):
        for stop in range(at + 1, len(tokens) + 1):
            places.setdefault(tuple(tokens[at:stop]), []).append(at)
    padded = [-1, *tokens, -2]
    expected = {
        (tuple(found), len(word))
        for word, found in places.items()
        if len({padded[at] for at in found}) > 1
        and len({padded[at + len(word) + 1] for at in found}) > 1
    }
    reported = {(tuple(found), length) for found, length in maximal_repeats(tokens)}
    assert {each for each in expected if len(each[0]) <= 8} <= reported <= expected


def test_the_repeats_of_periodic_text_have_a_linear_size():
    assert sum(len(places) for places, _ in maximal_repeats([0] * 5000)) < 12 * 5000
