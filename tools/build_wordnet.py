"""Derives bagg's synonym table from the WordNet 3.0 database (Debian's wordnet-base).

    python tools/build_wordnet.py /usr/share/wordnet bagg/augment/wordnet.tsv.gz

Each line is a word form, a tab, and its synonyms inflected the same way. A word with none is still listed, as
evidence that a text is English. Raise REVISION in bagg/augment/edits.py whenever the table changes.
"""

import gzip
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from bagg.augment.protection import NEGATION

PARTS = {"noun": "1", "verb": "2", "adj": "35", "adv": "4"}  # and their digits in a sense key
ENDINGS = {"noun": ("", "s"), "verb": ("", "s", "ed", "ing"), "adj": ("",), "adv": ("",)}
OFFENSIVE = {"ethnic_slur", "obscenity", "disparagement"}
OWN_SENSES, OTHER_SENSES = 2, 3  # synonyms share a sense that is common for both words


def records(path: Path) -> Iterator[list[str]]:
    for line in path.read_text().splitlines():
        if not line.startswith(" "):
            yield line.partition("|")[0].split()


def read_synsets(folder: Path, part: str) -> dict[str, tuple[list[str], set[str]]]:
    """For each synset, its words and the synsets that mark their usage."""
    synsets = {}
    for fields in records(folder / f"data.{part}"):
        words = [re.sub(r"\(.*", "", word) for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
        synsets[fields[0]] = words, {fields[n + 1] for n, field in enumerate(fields) if field == ";u"}
    return synsets


def inflect(lemma: str, ending: str, irregular: dict[str, list[str]]) -> str:
    kind = {"s": r".*", "ed": r"(?!.*(ing|s)$).*", "ing": r".*ing"}.get(ending)
    if kind is None:
        return lemma
    if listed := [form for form in irregular.get(lemma, []) if re.fullmatch(kind, form)]:
        return listed[0]
    if ending != "ing" and re.search(r"[^aeiou]y$", lemma):
        return lemma[:-1] + {"s": "ies", "ed": "ied"}[ending]
    if ending == "s":
        return lemma + ("es" if re.search(r"(s|x|z|ch|sh|[dg]o)$", lemma) else "s")
    return (lemma if ending == "ing" and lemma.endswith("ee") else lemma.removesuffix("e")) + ending


def build(folder: Path) -> dict[str, list[str]]:
    tagged: Counter[tuple[str, str]] = Counter()
    for key, _, times in records(folder / "cntlist.rev"):
        lemma, _, sense = key.partition("%")
        tagged[lemma, next(part for part, digits in PARTS.items() if sense[0] in digits)] += int(times)
    banned = {offset for offset, (words, _) in read_synsets(folder, "noun").items() if OFFENSIVE & set(words)}

    readings = defaultdict(list)  # a form's readings: (how common, its synonyms)
    for part in PARTS:
        synsets = read_synsets(folder, part)
        senses = {fields[0]: fields[-int(fields[2]) :] for fields in records(folder / f"index.{part}")}
        rude = {word for words, usage in synsets.values() if usage & banned for word in words}
        irregular = defaultdict(list)
        for form, lemma, *_ in records(folder / f"{part}.exc"):
            irregular[lemma].append(form)
            readings[form].append((-1, []))
        for lemma in filter(str.isalpha, senses):
            others = [
                other
                for offset in senses[lemma][:OWN_SENSES]
                if lemma in synsets[offset][0]  # not a name
                for other in synsets[offset][0]
                if re.fullmatch(r"[a-z]{3,}", other) and other != lemma and other not in rude
                if offset in senses[other][:OTHER_SENSES] and not NEGATION.fullmatch(other)
            ]
            for ending in ENDINGS[part]:
                exceptions = {} if (part, ending) == ("verb", "s") else irregular
                forms = [inflect(word, ending, exceptions) for word in (lemma, *dict.fromkeys(others))]
                readings[forms[0]].append((tagged[lemma, part] + (not ending) / 2, forms[1:]))
    return {form: max(found)[1] for form, found in sorted(readings.items()) if form.isalpha()}


if __name__ == "__main__":
    lines = "".join(f"{form}\t{','.join(others)}\n" for form, others in build(Path(sys.argv[1])).items())
    Path(sys.argv[2]).write_bytes(gzip.compress(lines.encode(), mtime=0))
