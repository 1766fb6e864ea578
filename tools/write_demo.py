"""Writes the checkout's own project (dvc.yaml, params.yaml, data/raw) from the demo preset.

python tools/write_demo.py
"""

from bagg import params, presets
from bagg.atomic import write_bytes

if __name__ == "__main__":
    settings, files = presets.demo()
    for path, content in (files | presets.pipeline_files(params.build(settings), checkout=True)).items():
        write_bytes(path, content)
