# The ways to pool, on clusters of the original, two variants from eda and two from t5.
seed: 0
datasets:
  newsgroups: {path: data/raw/newsgroups.parquet}
  litcovid: {path: data/raw/litcovid.parquet}
prepare: {classes: 8, size: 100, repeats: 4, unseen: 200}
augment:
  methods: [eda, t5]
  variants: 2
  unseen: true
train:
  tasks: {}
  max_tokens: 40
  arms: [bagg-combined]
grid:
  train:
    pool:
      - {}
      - {of: probabilities}
      - {weights: {original: 4}}
      - {two_level: true}
      - {attend: similarity}
      - {attend: learned}
      - {tests: true}
fit:
  datasets: []
