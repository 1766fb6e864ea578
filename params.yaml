# Edit, then run `dvc repro`: only what a change affects is run again. bagg's docs/parameters.md lists every key.

seed: 0

datasets:
  banking:
    path: "data/raw/banking77.csv"  # your own file goes here: CSV, TSV, xlsx, JSON Lines or Parquet
    # text: message  # the columns, if they are not obvious
    # label: topic

prepare:
  classes: null  # all; or 8, for the most populated; or a list of names
  size: 100  # examples in the sample; null takes all
  repeats: 5  # 80/20 splits of the sample
  unseen: 200  # further rows, from outside the sample, on which every fit is scored

augment:
  methods: [eda, t5]  # add opus here for OPUS-MT; google sends your texts to Google
  protect: []  # terms that every variant must keep, beside numbers, units and negations
  alpha: 0.1  # the share of words that a word edit changes

# The comparison of baseline, standard and BAGG. Every arm gets the same splits, seeds and number of updates.
train:
  encoder: sentence-transformers/all-MiniLM-L6-v2  # any Hugging Face encoder, by id or folder
  tasks: {}  # datasets that train together, with their shares of the updates, as in {sst: 2, sts: 1}
  max_tokens: 128  # longer texts are cut; null reads them whole
  layers: 2  # top layers to fine-tune; null tunes the whole encoder
  updates: 30
  batch_size: 8  # examples, each with its variants
  learning_rate: 5.0e-05

# Axes, such as {prepare: {size: [50, 100]}, train: {updates: [30, 150]}}. Every combination is run.
grid: {}

# A model to keep, in results/model, made as `bagg fit` makes it.
fit:
  datasets: []  # the dataset to fit on; an empty list skips the stage
  encoder: sentence-transformers/all-mpnet-base-v2,intfloat/e5-base-v2
  folds: 10  # for the estimate of its accuracy
