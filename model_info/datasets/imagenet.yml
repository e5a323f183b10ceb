name: imagenet
description: >
  ImageNet's validation images from DATA_DIR, or without it synthetic ones. The model's manifest finds their paths in
  `dataset`, or opens one with `image(index)`. It answers with classes, or with a score for each class.

init: |
  import os
  import random
  from pathlib import Path

  import numpy as np
  from PIL import Image

  from npbench.models.classification import CLASSES, top_scores
  from npbench.models.weights import cached

  SYNTHETIC_IMAGES = 64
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


  def synthetic_files():
      names = [f"{index}.bmp" for index in range(SYNTHETIC_IMAGES)]

      def draw(folder):
          for seed, name in enumerate(names):
              pixels = np.random.default_rng(seed).integers(0, 256, (256, 256, 3), dtype=np.uint8)
              Image.fromarray(pixels).save(folder / name)

      folder = cached(("synthetic images", names), draw)
      return [(folder / name, None) for name in names]


  def init(count):
      global dataset, files, SYNTHETIC
      folder = os.environ.get("DATA_DIR")
      if folder and not os.path.isdir(folder):
          raise FileNotFoundError(f"DATA_DIR is {folder}, which is no folder")
      files = labelled_files(Path(folder)) if folder else []
      SYNTHETIC = not files
      files = (files or synthetic_files())[: count or None]
      dataset = [str(file) for file, _ in files]
      for file in dataset:  # OpenCV would read a missing file as None.
          if not os.path.isfile(file):
              raise FileNotFoundError(f"val_map.txt lists {file}, which does not exist")
      return len(dataset)


  def image(index):
      with Image.open(dataset[index]) as opened:
          return opened.convert("RGB")

score: |
  def score(answers):
      labels = [label for _, label in files]
      if None in labels:
          raise ValueError(
              "the images' classes are unknown; list them in DATA_DIR/val_map.txt, name the folders by their "
              "classes' numbers, or give all 1,000 folders"
          )
      return top_scores(answers, labels)
