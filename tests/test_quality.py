"""What is rejected, and why. Imported variants are the shortest way to put a given candidate before the judge."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagg import augment_texts
from bagg.augment.protection import Protection
from bagg.augment.quality import Judge
from bagg.augment.sentences import passages, sentences
from bagg.config import Augment

from .google_server import round_trip
from .helpers import bagg_json, read_csv, refusal, write_csv

ORIGINAL = "Patients did not receive 5 mg of IL-6 before the log rank test."


def judged(*variants, flags=()):
    write_csv("made.csv", [(ORIGINAL, variant) for variant in variants], ("Original", "Variant"))
    command = ["augment", write_csv("in.csv", [(ORIGINAL, "a")]), "--out", "out.csv", "--augment", "import"]
    return bagg_json(*command, "--set", "augment.import.path=made.csv", *flags)


@pytest.mark.parametrize(
    ("variant", "reason"),
    [
        (" ", "blank"),
        ("patients did not receive 5 mg of IL-6, before the log rank test", "same as the original"),
        ("Patients did not get 5 mg of IL-6 of the of the of the of the of the test.", "looping"),
        ("Not 5 mg IL-6.", "far off in length"),
        ("Patients did not receive 15 mg of IL-6 before the log rank test.", "lost a protected span"),
        ("Patients did not receive 5 g of IL-6 before the log rank test.", "lost a protected span"),
        ("Patients did not receive 5 mg of IL 6 before the log rank test.", "lost a protected span"),
        ("Patients did receive 5 mg of IL-6 before the log rank test.", "lost a negation"),
    ],
)
def test_a_damaged_variant_is_rejected_with_its_reason(variant, reason):
    account = judged(variant)
    assert (account["variants"], account["rejected"], account["rejected_by_reason"]) == (0, 1, {reason: 1})


@pytest.mark.parametrize(
    ("original", "variant", "flaw"),
    [
        ("It did not come", "It failed to come", None),
        ("It is not effective", "It is ineffective", None),
        ("It is not effective", "It is important", "lost a negation"),
        ("这个不好", "这个很好", "lost a negation"),
    ],
)
def test_a_negation_may_take_another_form(original, variant, flaw):
    assert Judge(original, Protection(Augment())).flaw(variant) == flaw


def test_a_negation_may_be_reworded_but_a_sibling_not_repeated():
    reworded = "Before the ranking test, patients never got 5 mg of (IL-6)."
    assert judged(reworded, reworded.upper().replace("MG", "mg"))["rejected_by_reason"] == {
        "same as another variant": 1
    }
    assert [(row["method"], row["text"], row["label"]) for row in read_csv("out.csv")] == [
        ("original", ORIGINAL, "a"),
        ("import", reworded, "a"),
    ]


@pytest.mark.parametrize(
    "flags", [("--protect", "log rank test", "--set", "augment.protect=[other]"), ("--protect-pattern", r"log \w+")]
)
def test_a_new_protected_term_rejects_from_the_store(flags):
    variant = "Patients did not get 5 mg of IL-6 before the ranking test."
    assert judged(variant)["variants"] == 1
    account = judged(variant, flags=flags)
    assert (account["variants"], account["computed"]) == (0, 0)


def test_import_takes_every_sound_variant_and_reports_strays(caplog):
    made = [("where is  my card?", f"Where is my {word} card") for word in "new old red blue bank main".split()]
    write_csv("made.csv", [*made, ("Unheard of", "Never seen")], ("original", "variant"))
    (variants,) = augment_texts(["Where is my card"], "import", settings={"augment.import.path": "made.csv"})
    assert variants == [variant for _, variant in made]
    assert "1 original that no example matches" in caplog.text


def test_a_chain_edits_the_translations_and_shares_their_store(google):
    text = "My new card has still failed to arrive"
    (translated,), _ = augment_texts([text], "google"), google.take_sent()
    (chained,) = augment_texts([text], "google+swap")
    assert [sorted(variant.split()) for variant in chained] == [sorted(variant.split()) for variant in translated]
    assert round_trip(text, "ja") in set(translated) - set(chained)
    assert not google.requests


def test_an_unknown_augmenter_gets_a_suggestion(few):
    assert "Did you mean 'opus'?" in refusal(
        "augment", write_csv("in.csv", few), "--out", "o.csv", "--augment", "eda+opsu"
    )


def test_sentences_leave_out_what_is_not_language():
    text = "> Dr. Smith saw it. 😍 Then he\nleft 👍\n\n40817\n\n- Is it over?"
    found = [text[start:end] for start, end in sentences(text, "en", lambda piece: True)]
    assert found == ["Dr. Smith saw it.", "Then he\nleft", "Is it over?"]


@given(st.sampled_from([sentences, passages]), st.lists(st.one_of(st.text(), st.just("It is so. "))).map("".join))
def test_pieces_of_any_text_fit_and_do_not_overlap(cut, text):
    spans = cut(text, "en", lambda piece: len(piece) <= 20)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(0 < end - start <= 20 and end <= len(text) for start, end in spans)
