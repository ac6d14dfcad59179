import gzip
import json

import pytest

from arena import InputError, stories
from tests.support.story_files import (
    SALLY,
    fantom_set,
    hitom_record,
    item,
    seal,
    write_json,
    write_release,
    write_rows,
)

TOMI = (
    "1 Sally entered the den.\n2 Anne entered the den.\n3 The key is in the tin.\n"
    "4 Sally exited the den.\n5 Anne loves the pear\n6 Anne moved the key to the jar.\n"
    "7 Where will Sally look for the key?\ttin\t1\n"
)
RECORD = hitom_record(4, "Where does Sally really think the marble is?", "basket", 1)


@pytest.fixture
def release(tmp_path):
    items = [
        item(name, f"{name}/{i}", gold=i % 2) for name in ("bigtom", "cogtom") for i in range(3)
    ]
    return write_release(tmp_path / "release", primary=items)


@pytest.mark.parametrize(
    "saved",
    [
        TOMI.encode(),
        TOMI.replace("\n", "\r\n").encode("utf-8-sig"),
        f"\n{TOMI}\n\n".replace("\t", "  ").encode("utf-16"),
        gzip.compress(TOMI.encode(), mtime=0),
    ],
    ids=["plain", "windows", "retyped", "gzip"],
)
def test_tomi_however_it_is_saved(tmp_path, saved):
    (tmp_path / "a.txt").write_bytes(saved)
    (question,) = stories.read(tmp_path / "a.txt")
    assert (question.id, question.order, question.gold) == ("1", 1, "tin")
    assert question.options == ("jar", "tin")
    assert stories.run(tmp_path).answers.correct.all()


def test_a_trace_gives_the_type_and_must_fit(tmp_path):
    (tmp_path / "a.txt").write_text(TOMI)
    trace = tmp_path / "a.trace"
    trace.write_text("enter_agent_0,first_order_0_tom,true_belief\n")
    assert stories.read(trace)[0].condition == "first_order_tom"
    trace.write_text("enter_agent_0,reality,true_belief\n")
    with pytest.raises(InputError, match=r"a\.trace, line 1"):
        stories.read(tmp_path / "a.txt")


def test_hitom_twins_share_a_story_and_keep_their_options(tmp_path):
    twin = hitom_record(304, RECORD["question"], "box", 1, style="VP")
    twin["story"] += "***\n"
    first, second = stories.read(write_json(tmp_path / "a.json", {"data": [RECORD, twin]}))
    assert (first.story, first.family) == (second.story, second.family)
    assert first.options == ("jar", "box", "basket")
    assert stories.read(write_rows(tmp_path / "a.jsonl.gz", [RECORD, twin])) == [first, second]
    as_text = [{key: str(value) for key, value in row.items()} for row in (RECORD, twin)]
    assert stories.read(write_json(tmp_path / "b.json", as_text)) == [first, second]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "0 questions"),
        ("id,answer\n", "not a format"),
        ('{"data": [1]}', "record 1: expected an object"),
        ('{"data": [\n{"a": }]}', "line 2: not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (json.dumps([RECORD, RECORD]), "'4' appears 2 times"),
        (json.dumps([RECORD | {"answer": "C"}]), "question 4: the answer 'C' is not among"),
        (json.dumps([RECORD | {"question_order": "one"}]), "'question_order' must be a whole"),
        (json.dumps([RECORD | {"story": None}]), "'story' is missing"),
        (TOMI.replace("4 Sally exited the den.\n", ""), "line 4: expected sentence number 4"),
        (TOMI + "1 Sally entered the den.", "cut short"),
        (TOMI.replace("\ttin\t1", ""), "line 7: expected a question, a tab"),
    ],
    ids=range(12),
)
def test_a_bad_file_gets_one_message(cli, tmp_path, content, message):
    (tmp_path / "bad.txt").write_text(content)
    result = cli("stories", "run", tmp_path / "bad.txt", "--out", tmp_path / "out")
    assert result.code == 2
    assert "bad.txt" in result.err
    assert message in result.err
    assert not (tmp_path / "out").exists()


def test_an_unparsed_sentence_is_reported_and_its_question_counts_as_wrong(cli, tmp_path):
    odd = hitom_record(5, RECORD["question"], "basket", 1, story=f"{SALLY}\nSally sneezed.")
    path = write_json(tmp_path / "a.json", {"data": [RECORD, odd]})
    result = cli("stories", "run", path, "--out", tmp_path / "out")
    assert "question 5: cannot parse line 5 of the story: 'Sally sneezed.'" in result.err
    assert "Sally sneezed." in (tmp_path / "out" / "answers.csv").read_text()
    assert "50.0" in result.out


def test_fantom(tmp_path):
    path = write_json(tmp_path / "fantom.json", [fantom_set(f"{i}-0-1") for i in range(20)])
    questions = stories.read(path)
    assert [(q.gold, q.order) for q in questions[:6]] == [
        *[("Unaware.", 1), ("Unaware.", 2)],
        *[(gold, None) for gold in ("Ann, Cy", "no", "Ann", "yes")],
    ]
    assert questions[2].options == ("Ann", "Bob", "Cy")
    assert questions[4].text.startswith("Information: fact? A cat.\n")
    assert {q.options.index(q.gold) for q in questions[::6]} == {0, 1}
    full = stories.read(path, context="full")
    assert (len(questions), len(full), len({q.family for q in full})) == (120, 140, 20)
    assert full[0].story.startswith("Bob")


def test_a_release_joins_keys_by_id(release):
    (release / ".DS_Store").write_text("")
    questions = stories.read(release)
    assert [q.gold for q in questions] == ["right", "wrong", "right"] * 2
    assert stories.read(release / "manifest.json") == questions


def test_one_changed_byte_in_any_file_is_refused_by_name(cli, release):
    names = json.loads((release / "SHA256SUMS.json").read_text())
    assert len(names) == 5
    for name in names:
        original = (release / name).read_bytes()
        (release / name).write_bytes(original[:4] + bytes([original[4] ^ 1]) + original[5:])
        result = cli("stories", "run", release)
        assert (result.code, [other for other in names if other in result.err]) == (2, [name])
        (release / name).write_bytes(original)
    assert cli("stories", "run", release).code == 0


def test_missing_and_unlisted_files_are_refused(release):
    (release / "manifest.json").rename(release / "other.json")
    with pytest.raises(InputError, match=r"manifest\.json is missing; other\.json is not listed"):
        stories.read(release)


def test_a_manifest_cannot_point_outside_the_verified_files(release):
    manifest = release / "manifest.json"
    manifest.write_text(manifest.read_text().replace("data/primary/bigtom/q", "../q"))
    with pytest.raises(InputError, match="does not list"):
        stories.read(seal(release))


def test_a_key_must_agree_with_its_option(tmp_path):
    release = write_release(tmp_path, primary=[item("tomato", "t", key={"gold_option_text": "x"})])
    with pytest.raises(InputError, match=r"ground_truth.*record 1: gold_option_text"):
        stories.read(release)


def test_results_are_not_written_into_a_release(cli, release):
    result = cli("stories", "run", release, "--out", release / "mine")
    assert (result.code, "outside" in result.err) == (2, True)
    assert stories.read(release)


def test_capability_groups_come_from_the_release_where_it_has_them(tmp_path):
    items = [
        item("tombench-en", "t"),
        item("bigtom", "bigtom/0_forward_action_true_belief/1"),
        item("tomi", "m", state=SALLY, question="Where will Sally look for the marble?"),
        item("cogtom", "c"),
    ]
    write_release(tmp_path, primary=items)
    entry = {"id": "t", "ability": "Emotion: Hidden emotions", "include": True}
    write_json(tmp_path / "data/primary/application_mapping.json", {"entries": [entry]})
    assert [q.capabilities for q in stories.read(seal(tmp_path))] == [
        ("emotion", "mental_state_application"),
        ("mental_state_application",),
        ("belief",),
        (),
    ]
