name: coco
description: >
  COCO 2017's validation images from DATA_DIR, in the order of their annotations. The model's manifest finds their paths
  in `dataset`. There is no score: the detections go to LoadGen's accuracy log.

init: |
  import json
  import os
  from pathlib import Path

  from npbench import Unavailable


  def init(count):
      global dataset
      root = Path(os.environ.get("DATA_DIR", ""))
      listing = root / "annotations" / "instances_val2017.json"
      if not listing.is_file():
          raise Unavailable(f"there is no {listing}; set DATA_DIR to the folder with COCO's annotations/ and val2017/")
      images = json.loads(listing.read_bytes())["images"][: count or None]
      dataset = [str(root / "val2017" / image["file_name"]) for image in images]
      for file in dataset:  # OpenCV would read a missing file as None.
          if not os.path.isfile(file):
              raise FileNotFoundError(f"{listing.name} lists {file}, which does not exist")
      return len(dataset)
