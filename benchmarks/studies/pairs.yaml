# The three ways to encode a pair, with the default training. The official validation rows play no part.
seed: 0
datasets:
  sts-train: {path: data/raw/stsb.parquet}
  quora: {path: data/raw/quora.parquet}
prepare: {size: 200, repeats: 4, unseen: 300}
augment:
  methods: []
train: {tasks: {}}
grid:
  train:
    pairs: [separate, joint, concatenate]
fit:
  datasets: []
