"""Which results are compared with which, and the verdict on each pair."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bagg.errors import count
from bagg.evaluation.paired import Interval
from bagg.evaluation.results import Result

SCOPE = (
    "The 95% intervals allow for overlapping splits. They hold at once for all the comparisons on one sample, "
    "so about one sample in twenty may show a false finding. Times leave out the making of variants."
)


@dataclass(frozen=True)
class Comparison:
    result: Result
    other: Result
    difference: Interval

    @property
    def along_an_axis(self) -> bool:
        return self.other.setting.name != self.result.setting.name

    @property
    def cost(self) -> float | None:
        """Times from different kinds of machine say nothing of each other."""
        alike = len({*self.result.fits["device"], *self.other.fits["device"]}) == 1
        return self.result.seconds / self.other.seconds if alike else None

    @property
    def sentence(self) -> str:
        found = self.difference
        other = f"itself in {self.other.setting.name}" if self.along_an_axis else self.other.arm
        return (
            f"{self.result.arm} against {other}: {found.verdict}, at {100 * found.mean:+z.1f} points "
            f"({100 * found.low:+.1f} to {100 * found.high:+.1f})"
            + (f" and {self.cost:.1f} times the time." if self.cost else "; timed on different devices.")
        )


def compare(results: Sequence[Result]) -> list[Comparison]:
    """The intervals of all the comparisons on one sample hold at once."""
    families = defaultdict(list)
    for result in results:
        families[result.task.sample].append(result)
    found = []
    for family in families.values():
        pairs = list(_pairs(family))
        for result, other in pairs:
            gains = [ours - theirs for ours, theirs in zip(result.values, other.values, strict=True)]
            found.append(Comparison(result, other, result.interval(gains, len(pairs))))
    return found


def _pairs(family: Sequence[Result]) -> Iterator[tuple[Result, Result]]:
    """Does augmenting help, does pooling, and does each axis?"""
    by_name = {(result.setting.name, result.arm): result for result in family}
    seen = set()
    for result in family:
        name = result.setting.name
        others = [by_name.get((name, arm)) for arm in ("baseline", result.arm.replace("bagg-", "standard-", 1))]
        for other in filter(None, [*others, *_at_first_values(result, family)]):
            # Two settings have the very same fits of an arm that their axis does not touch.
            fits = frozenset(tuple(each.fits["key"]) for each in (result, other))
            if len(fits) == 2 and fits not in seen:
                seen.add(fits)
                yield result, other


def _at_first_values(result: Result, family: Sequence[Result]) -> Iterator[Result]:
    """For each axis, the same arm with that axis at its first value and the others unchanged."""
    for axis, first in result.setting.first_choices.items():
        wanted = {**result.setting.choices, axis: first}
        yield from (other for other in family if other.arm == result.arm and other.setting.choices == wanted)


def headline(comparisons: Sequence[Comparison]) -> list[str]:
    """Keeps apart the questions that are easily confused, since training for longer can pass for a better method."""
    questions: dict[str, list[Comparison]] = defaultdict(list)
    for each in sorted(comparisons, key=lambda each: (each.along_an_axis, each.other.arm != "baseline")):
        subject = "Augmentation" if each.other.arm == "baseline" else "BAGG in place of standard augmentation"
        unequal = ", with more updates" if each.result.updates > each.other.updates else ""
        questions["Changing an axis" if each.along_an_axis else subject + unequal].append(each)
    sentences = [f"{subject}: {_tally(own)}." for subject, own in questions.items()]
    return sentences or ["There is only one arm, and so nothing to compare."]


def _tally(comparisons: Sequence[Comparison]) -> str:
    verdicts = Counter(each.difference.verdict for each in comparisons)
    decided = " and ".join(f"{word} in {verdicts[word]}" for word in ("helps", "hurts") if verdicts[word])
    total = count(len(comparisons), "comparison")
    return f"{decided} of {total}" if decided else f"cannot tell, from {total}"
