from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.fuzzing.inputs.found_texts import found_texts


def texts_of(root, files):
    (root / "fixtures").mkdir(exist_ok=True)
    for name, text in files.items():
        (root / "fixtures" / name).write_bytes(text.encode())
    return [text.decode() for _, text in found_texts(root, [f"fixtures/{name}" for name in files])]


def test_a_file_of_cases_is_cut_at_its_fences_and_dots(tmp_path):
    found = texts_of(tmp_path, {"cases.txt": "```` example\nan input\n.\nits output\n````\n"})
    assert sorted(found) == ["an input\n", "its output\n"]


def test_a_large_file_does_not_crowd_out_a_small_one(tmp_path):
    large = "".join(f"case number {number}\n.\n" for number in range(500))
    assert "the rare one\n" in texts_of(tmp_path, {"large.txt": large, "small.txt": "the rare one\n"})[:2]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(["```", ".", "", "some words", "x" * 400, "--------", "é y"]), max_size=30))
def test_each_text_is_a_short_part_of_its_file_and_comes_once(tmp_path_factory, lines):
    whole = "\n".join(lines)
    found = texts_of(tmp_path_factory.getbasetemp(), {"any.txt": whole})
    assert all(text in whole and len(text) <= 600 for text in found)
    assert len(found) == len(set(found))
