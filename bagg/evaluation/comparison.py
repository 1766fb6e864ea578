"""Which results are compared with which, and the verdict on each pair."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bagg.evaluation.paired import Interval
from bagg.evaluation.results import Result


@dataclass(frozen=True)
class Comparison:
    result: Result
    other: Result
    difference: Interval

    @property
    def against(self) -> str:
        there = self.other.setting.name
        return self.other.arm if there == self.result.setting.name else f"itself in {there}"

    @property
    def cost(self) -> float:
        return self.result.seconds / self.other.seconds

    @property
    def sentence(self) -> str:
        found = self.difference
        return (
            f"{self.result.arm} against {self.against}: {found.verdict}, at {100 * found.mean:+z.1f} points "
            f"({100 * found.low:+.1f} to {100 * found.high:+.1f}) and {self.cost:.1f} times the time."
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


def headline(comparisons: Sequence[Comparison]) -> str:
    verdicts = [each.difference.verdict for each in comparisons]
    if not verdicts:
        return "There is only one arm, and so nothing to compare."
    if set(verdicts) == {"cannot tell"}:
        return "This study cannot tell any arm from another: every difference could be chance."
    helps, hurts = verdicts.count("helps"), verdicts.count("hurts")
    return (
        f"Of the {len(verdicts)} differences, {helps} {'is a gain' if helps == 1 else 'are gains'} and "
        f"{hurts} {'is a loss' if hurts == 1 else 'are losses'} beyond chance. The rest could be chance."
        if helps + hurts < len(verdicts)
        else f"Every difference is beyond chance: {helps} up and {hurts} down."
    )
