"""The loop's losses against the paper's equations, worked out one text at a time with plain transformers."""

import pytest
import torch
from transformers import AutoTokenizer

from bagg import BatchAggregation
from bagg.config import Train
from bagg.model.model import Model
from bagg.model.tokens import Packing
from bagg.training.batching import Cluster, equal_epochs, equal_updates
from bagg.training.learner import Learner
from bagg.training.loop import accumulate_gradient

from .helpers import ABC

METHODS = ["baseline", "standard", "bagg"]


@pytest.fixture
def clusters(banking):
    texts = iter(text for text, _ in banking[::9])
    return [Cluster(tuple(next(texts) for _ in range(size)), "abc"[n % 3]) for n, size in enumerate([1, 5, 2, 4, 3])]


@pytest.fixture
def model(tiny_encoder):
    torch.manual_seed(0)
    return Model.pretrained(Train(encoder=tiny_encoder), ABC)


def gradient(model):
    flat = torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.grad is not None])
    model.zero_grad()
    return flat


def by_the_paper(model, tokenizer, clusters, method):
    def h(text):
        states = model.encoders[0].network(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0)
        return model.heads[""].linears[0](states / states.square().mean().sqrt())

    def cross_entropy(logits, target):
        return logits.exp().sum().log() - logits["abc".index(target)]

    def of_example(x, y):
        if method == "standard":  # equation 1
            return sum(cross_entropy(h(text), y) for text in x) / len(x)
        if method == "bagg":  # equation 2
            return cross_entropy(sum(map(h, x)) / len(x), y)
        return cross_entropy(h(x[0]), y)

    return sum(of_example(cluster.views, cluster.target) for cluster in clusters) / len(clusters)


@pytest.mark.parametrize("method", METHODS)
def test_loss_and_gradient_are_the_papers(model, tiny_encoder, clusters, method):
    (batch,) = equal_updates(clusters, method, size=len(clusters), updates=1, seed=0)
    ours, our_gradient = accumulate_gradient(model, batch), gradient(model)
    theirs = by_the_paper(model, AutoTokenizer.from_pretrained(tiny_encoder), clusters, method)
    theirs.backward()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(our_gradient, gradient(model))
    assert our_gradient.norm() > 0.1


@pytest.mark.parametrize("packing", [Packing(0, 1), Packing(0, 10**6), Packing(10, 60)])
def test_packing_does_not_change_the_gradient(model, clusters, packing):
    found = []
    for each in (Packing(10**6, 10**6), packing):
        model.encoders[0].packing = each
        accumulate_gradient(model, clusters)
        found.append(gradient(model))
    torch.testing.assert_close(*found)


@pytest.mark.parametrize("head", ["random", "probe"])
def test_clusters_of_one_make_the_methods_equal(tiny_encoder, few, head):
    examples = [Cluster((text,), "abc"[n // 12]) for n, (text, _) in enumerate(few)]
    learner = Learner(Train(encoder=tiny_encoder, updates=7, layers=None, head=head), ABC, examples)
    found = []
    for method, seed in [*((method, 0) for method in METHODS), ("bagg", 1)]:
        learner.fit(examples, method, seed)
        found.append(learner.predict(examples))
    assert [torch.equal(found[0], other) for other in found[1:]] == [True, True, False]


def test_every_method_gets_the_same_updates_and_standard_the_same_texts_a_step(clusters):
    baseline, standard, bagg = (equal_updates(clusters, method, size=2, updates=10, seed=3) for method in METHODS)
    assert len(baseline) == len(standard) == len(bagg) == 10
    assert [[c.views for c in batch] for batch in baseline] == [[c.views[:1] for c in batch] for batch in bagg]
    assert [len(batch) for batch in standard] == [sum(len(c.views) for c in batch) for batch in bagg]


@pytest.mark.parametrize("method", METHODS)
def test_a_shortfall_of_variants_never_changes_an_examples_weight(clusters, method):
    seen = [cluster for batch in equal_updates(clusters, method, size=2, updates=5, seed=0) for cluster in batch]
    for example in clusters:  # two epochs, at half a batch each
        assert sum(c.weight for c in seen if c.views[0] in example.views) == pytest.approx(1)


def test_equal_epochs_give_standard_more_updates(clusters):
    assert [len(equal_epochs(clusters, method, size=5, epochs=2, seed=0)) for method in METHODS] == [2, 6, 2]


def test_the_pooling_layer_takes_views_in_any_order():
    outputs = torch.tensor([[1.0, 0], [10, 2], [3, 4]], requires_grad=True)
    pooled = BatchAggregation()(outputs, torch.tensor([0, 1, 0]))
    pooled.sum().backward()
    assert pooled.tolist() == [[2, 2], [10, 2]]
    assert outputs.grad[:, 0].tolist() == [0.5, 1, 0.5]
