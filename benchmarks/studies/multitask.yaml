# One BERT for the second paper's three tasks, in as few updates as two cores allow.
seed: 0
datasets:
  sst: {path: data/raw/sst5.parquet}
  sts: {path: data/raw/stsb.parquet}
  quora: {path: data/raw/quora.parquet, prepare: {size: 8800}}
prepare: {repeats: 1}
augment:
  methods: []
train:
  encoder: google-bert/bert-base-uncased
  tasks: {sst: 40, sts: 13, quora: 22}
  pairs: joint
  layers: 8
  updates: 750
  batch_size: 32
  learning_rate: 8.0e-5
  head_learning_rate: 1.0e-3
grid: {}
fit:
  datasets: []
