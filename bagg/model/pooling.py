"""The layer that gives Batch Aggregation its name."""

import torch
from torch import Tensor, nn


class BatchAggregation(nn.Module):
    """Averages the outputs of each cluster's views, so that the loss sees one row for each example.

    >>> BatchAggregation()(torch.tensor([[1.0], [3.0], [7.0]]), torch.tensor([0, 0, 1]))
    tensor([[2.],
            [7.]])
    """

    def forward(self, outputs: Tensor, cluster: Tensor, clusters: int | None = None) -> Tensor:
        """From [views, ...] to [clusters, ...]. `cluster[v]` counts from 0, and the views may come in any order.

        Giving the number of clusters saves a GPU from stopping to work it out.
        """
        if cluster.shape != outputs.shape[:1]:
            raise ValueError(
                f"Expected one cluster index for each of {len(outputs)} views, not {tuple(cluster.shape)}."
            )
        size = int(cluster.max()) + 1 if clusters is None else clusters
        precise = outputs.to(torch.promote_types(outputs.dtype, torch.float32))
        sums = precise.new_zeros(size, *outputs.shape[1:]).index_add(0, cluster, precise)
        views = precise.new_zeros(size).index_add(0, cluster, precise.new_ones(len(cluster)))
        return sums / views.clamp(min=1).view(-1, *[1] * (outputs.dim() - 1))
