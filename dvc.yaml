stages:
  download:
    foreach: ${datasets}
    do:
      cmd: bagg stage download ${key}
      deps: ["${item.path}", stages/download.py, bagg/config.py, bagg/hashing.py, bagg/datasets]
      params: ["datasets.${key}"]
      outs: ["data/downloaded/${key}.parquet", "data/downloaded/${key}.json"]

  prepare:
    cmd: bagg stage prepare
    deps: [data/downloaded, stages/prepare.py, bagg/config.py, bagg/hashing.py, bagg/datasets]
    params: [seed, datasets, prepare]
    outs: [data/samples, data/splits.parquet]

  augment:
    foreach: ${augment.methods}
    do:
      cmd: bagg stage augment ${item}
      deps: [data/samples, data/raw, stages/augment.py, bagg/config.py, bagg/hashing.py, bagg/augment]
      params: [seed, augment]
      outs:
        - data/accepted/${item}.parquet
        - data/augmented/${item}:  # what was computed, for `dvc push` to share
            persist: true

  merge:
    cmd: bagg stage merge
    deps: [data/samples, data/accepted, stages/merge.py, bagg/config.py, bagg/hashing.py, bagg/datasets]
    params: [augment.methods]
    outs: [data/clusters]

  train:
    cmd: bagg stage train
    deps: [data/clusters, data/splits.parquet, stages/train.py, bagg/config.py, bagg/hashing.py, bagg/model, bagg/training]
    params: [seed, augment.methods, train]
    outs: [results/predictions.parquet, results/times.json]

  evaluate:
    cmd: bagg stage evaluate
    deps: [results/predictions.parquet, results/times.json, data/splits.parquet, stages/evaluate.py, bagg/config.py, bagg/hashing.py, bagg/evaluation]
    outs: [results/table.md, results/arms.csv]
    metrics: [results/metrics.json]

  fit:
    foreach: ${fit.datasets}
    do:
      cmd: bagg stage fit
      deps:
        [data/clusters, data/downloaded,
         stages/fit.py, bagg/config.py, bagg/hashing.py, bagg/fitting.py, bagg/datasets, bagg/model, bagg/training, bagg/evaluation]
      params: [seed, prepare, augment.methods, fit]
      outs: [results/model]

plots:
  - accuracy:
      template: bar_horizontal
      x: {results/arms.csv: accuracy}
      y: {results/arms.csv: arm}
  - macro_f1:
      template: bar_horizontal
      x: {results/arms.csv: macro_f1}
      y: {results/arms.csv: arm}
