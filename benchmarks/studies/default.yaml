# The same comparison with the default encoder and training, with back-translation.
seed: 0
datasets:
  newsgroups: {path: data/raw/newsgroups.parquet}
  litcovid: {path: data/raw/litcovid.parquet}
prepare: {classes: 8, size: 100, repeats: 4, unseen: 200}
augment:
  methods: [eda, t5]
train:
  tasks: {}
  max_tokens: 40
grid:
  - {}
  # For the baseline and BAGG, three epochs are the same 30 updates as above.
  - train: {epochs: [3], arms: [[baseline, standard-eda, standard-t5]]}
fit:
  datasets: []
