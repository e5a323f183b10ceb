name: imagenet
description: >
  ImageNet's validation images from DATA_DIR, or without it synthetic ones. The model's manifest gets each from
  `image(index)`, and answers with its five likeliest classes.

init: |
  import os
  import random
  from pathlib import Path

  import numpy as np
  from PIL import Image

  CLASSES, SYNTHETIC_IMAGES = 1000, 64
  SUFFIXES = (".jpeg", ".jpg", ".png", ".bmp", ".webp")


  def labelled_files(root):
      """Each image with its class, or with None where the folder does not tell."""
      if (root / "val_map.txt").is_file():
          lines = [line.rsplit(None, 1) for line in (root / "val_map.txt").read_text("utf-8-sig").splitlines()]
          return [(root / name, int(label)) for name, label in filter(None, lines)]
      root = root / "val" if (root / "val").is_dir() else root
      folders = sorted(path.name for path in root.glob("[!.]*") if path.is_dir())
      # The classes are numbered in the order of their WordNet ids, which a part of them does not show.
      labels = {name: place for place, name in enumerate(folders)} if len(folders) == CLASSES else {}
      labels |= {name: int(name) for name in folders if name.isdecimal()}
      files = [*root.glob("[!.]*"), *root.glob("[!.]*/[!.]*")]
      found = [(file, labels.get(file.parent.name)) for file in sorted(files) if file.suffix.lower() in SUFFIXES]
      random.Random(0).shuffle(found)  # so that --count takes from every class
      return found


  def init(count):
      global files, SYNTHETIC
      folder = os.environ.get("DATA_DIR")
      if folder and not os.path.isdir(folder):
          raise FileNotFoundError(f"DATA_DIR is {folder}, which is no folder")
      files = labelled_files(Path(folder))[: count or None] if folder else []
      SYNTHETIC = not files
      return len(files) or SYNTHETIC_IMAGES


  def image(index):
      if SYNTHETIC:
          return Image.fromarray(np.random.default_rng(index).integers(0, 256, (256, 256, 3), dtype=np.uint8))
      with Image.open(files[index][0]) as opened:
          return opened.convert("RGB")

score: |
  def score(answers):
      labels = [label for _, label in files]
      if None in labels:
          raise ValueError(
              "the images' classes are unknown; list them in DATA_DIR/val_map.txt, name the folders by their "
              "classes' numbers, or give all 1,000 folders"
          )
      return {
          f"top{best}": 100 * np.mean([label in answer[:best] for label, answer in zip(labels, answers)])
          for best in (1, 5)
      }
