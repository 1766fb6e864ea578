# The first paper's comparison, at equal epochs and at equal updates, cut down to suit two cores.
seed: 0
datasets:
  newsgroups: {path: data/raw/newsgroups.parquet}
  litcovid: {path: data/raw/litcovid.parquet}
prepare: {classes: 8, size: 100, repeats: 8, unseen: 200}
augment:
  methods: [eda]
train:
  tasks: {}
  encoder: google-bert/bert-base-uncased
  readouts: [first]
  max_tokens: 40
  layers: 4
  learning_rate: 1.0e-4
  head_learning_rate: 1.0e-4
  updates: 60
grid:
  train:
    epochs: [null, 3]
fit:
  datasets: []
