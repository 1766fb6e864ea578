# The second paper's matrix and sweep, cut down: the default encoder, 200 examples a task, four variants.
seed: 0
datasets:
  sst: {path: data/raw/sst5.parquet}
  sts: {path: data/raw/stsb.parquet}
  quora: {path: data/raw/quora.parquet}
prepare: {size: 200, repeats: 3, unseen: 300}
augment:
  methods: [synonym, swap]
  datasets: [sst, sts]
  alpha: 0.05
train:
  tasks: {sst: 1, sts: 1, quora: 1}
  updates: 90
  arms: [baseline, standard-synonym, standard-swap, bagg-synonym, bagg-swap]
grid:
  - augment:
      datasets: [[sst], [sts], [sst, sts]]
  - train:
      hidden_layers: [0, 1, 3]
      arms: [[baseline]]
fit:
  datasets: []
