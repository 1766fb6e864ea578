"""What a head predicts: one class, several labels, or a score. Outside, a target is always a string."""

import json
from collections.abc import Callable, Sequence
from statistics import fmean, pstdev
from typing import Annotated, Literal, NamedTuple, Self

import torch
from pydantic import BaseModel, Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from bagg.config import Kind

Mean = Callable[[Tensor], Tensor]  # over the views of each cluster
THRESHOLDS = torch.arange(1, 20, dtype=torch.float64) / 20
POSITIVES_FOR_OWN_THRESHOLD = 20  # with this many, a label's own best threshold counts as much as the common one


class Answer(NamedTuple):
    target: str
    plain: str | float | list[str]
    confidence: float | None


class _Target(BaseModel, frozen=True):
    """Each kind adds `of`, `encode`, `loss`, `pool_scores`, `scores` and `answer`."""

    labels: tuple[str, ...] = ()

    @property
    def outputs(self) -> int:
        return len(self.labels) or 1

    def before_training(self, targets: Sequence[str]) -> Self:
        """With whatever it must know of the training rows in order to encode them."""
        return self

    def after_training(self, targets: Sequence[str], scores: Callable[[], Tensor]) -> Self:
        """With whatever it chooses from the model's scores for those rows."""
        return self


class Classes(_Target, frozen=True):
    kind: Literal["class"] = "class"

    @classmethod
    def of(cls, targets: Sequence[str]) -> Self:
        return cls(labels=tuple(sorted(set(targets))))

    def encode(self, targets: Sequence[str]) -> Tensor:
        number = {label: n for n, label in enumerate(self.labels)}
        return torch.tensor([number[target] for target in targets])

    def loss(self, outputs: Tensor, encoded: Tensor) -> Tensor:
        return cross_entropy(outputs, encoded, reduction="none")

    def pool_scores(self, outputs: Tensor, mean: Mean) -> Tensor:
        return mean(outputs.softmax(dim=1)).clamp(min=1e-30).log()

    def scores(self, outputs: Tensor) -> Tensor:
        return outputs.softmax(dim=1)

    def answer(self, scores: Sequence[float]) -> Answer:
        label = self.labels[scores.index(max(scores))]
        return Answer(label, label, max(scores))


class Labels(_Target, frozen=True):
    """Any number of them for one text. The target is their JSON list."""

    kind: Literal["labels"] = "labels"
    thresholds: tuple[float, ...] = ()
    at_least_one: bool = False

    @classmethod
    def of(cls, targets: Sequence[str]) -> Self:
        return cls(labels=tuple(sorted({label for target in targets for label in json.loads(target)})))

    def after_training(self, targets: Sequence[str], scores: Callable[[], Tensor]) -> Self:
        """Each threshold lies between the best for that label's F1 and the best for all the labels together."""
        truth, chosen = self.encode(targets).double(), scores() >= THRESHOLDS[:, None, None]
        twice_hits, total = 2 * (chosen * truth).sum(1), chosen.sum(1) + truth.sum(0)  # [thresholds, labels]
        own = twice_hits / total.clamp(min=1)
        common = own.mean(1) + twice_hits.sum(1) / total.sum(1).clamp(min=1)
        tie_break = 1e-9 * (THRESHOLDS - 0.5).abs()
        best_own, best_common = (own - tie_break[:, None]).argmax(0), (common - tie_break).argmax()
        trust = truth.sum(0) / (truth.sum(0) + POSITIVES_FOR_OWN_THRESHOLD)
        thresholds = trust * THRESHOLDS[best_own] + (1 - trust) * THRESHOLDS[best_common]
        return type(self)(labels=self.labels, thresholds=(*thresholds.tolist(),), at_least_one=bool(truth.any(1).all()))

    def encode(self, targets: Sequence[str]) -> Tensor:
        return torch.tensor([[float(label in own) for label in self.labels] for own in map(json.loads, targets)])

    def loss(self, outputs: Tensor, encoded: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(outputs, encoded, reduction="none").sum(1)

    def pool_scores(self, outputs: Tensor, mean: Mean) -> Tensor:
        return mean(outputs.sigmoid()).logit(eps=1e-7)

    def scores(self, outputs: Tensor) -> Tensor:
        return outputs.sigmoid()

    def answer(self, scores: Sequence[float]) -> Answer:
        """Its confidence is the probability of its least sure yes or no."""
        chosen = [score >= threshold for score, threshold in zip(scores, self.thresholds, strict=True)]
        chosen[scores.index(max(scores))] |= self.at_least_one and not any(chosen)
        labels = [label for label, yes in zip(self.labels, chosen, strict=True) if yes]
        sureness = (score if yes else 1 - score for score, yes in zip(scores, chosen, strict=True))
        return Answer(json.dumps(labels, ensure_ascii=False), labels, min(sureness))


class Score(_Target, frozen=True):
    """The head works in standard deviations from the training mean, so that no task's loss dwarfs another's."""

    kind: Literal["score"] = "score"
    mean: float = 0
    spread: float = 1
    bounds: tuple[float, float] = (0, 0)  # predictions stay within the training scores

    @classmethod
    def of(cls, targets: Sequence[str]) -> Self:
        return cls()

    def before_training(self, targets: Sequence[str]) -> Self:
        values = list(map(float, targets))
        return type(self)(mean=fmean(values), spread=pstdev(values) or 1, bounds=(min(values), max(values)))

    def encode(self, targets: Sequence[str]) -> Tensor:
        return torch.tensor([[(float(target) - self.mean) / self.spread] for target in targets])

    def loss(self, outputs: Tensor, encoded: Tensor) -> Tensor:
        return (outputs - encoded).square().sum(1)

    def pool_scores(self, outputs: Tensor, mean: Mean) -> Tensor:
        return mean(outputs)

    def scores(self, outputs: Tensor) -> Tensor:
        return (self.mean + self.spread * outputs).clamp(*self.bounds)

    def answer(self, scores: Sequence[float]) -> Answer:
        return Answer(repr(scores[0]), scores[0], None)


Target = Annotated[Classes | Labels | Score, Field(discriminator="kind")]
TARGETS: dict[Kind, Callable[[Sequence[str]], Target]] = {"class": Classes.of, "labels": Labels.of, "score": Score.of}


class Problem(BaseModel, frozen=True):
    """What one task's head reads and predicts."""

    target: Target
    paired: bool = False
