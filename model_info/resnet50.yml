name: resnet50
description: ResNet-50 v1.5, which sorts images into ImageNet's 1,000 classes.
license: Apache-2.0
references:
  - https://huggingface.co/microsoft/resnet-50
modality: image_classification
inputs:
  - {type: image, description: "3 × 224 × 224, normalised", parameters: {element_type: float32}}
outputs:
  - {type: classification, description: a logit for each class, parameters: {element_type: float32}}
dataset: imagenet
max_batchsize: 8

backends:
  onnxruntime: &checkpoint
    base_url: hf://microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19
    graph_path: config.json
    weights_path: model.safetensors
    weights_checksum: 9c6061af1f450bb0847e529fd742aa5066017be379c71bbf5546b198e5b13a1e
    transformers: AutoModelForImageClassification
  pytorch: *checkpoint

preprocess: |
  import numpy as np
  from PIL import Image

  SHORT_SIDE, CROP = 256, 224
  MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


  def preprocess(ctx, data):
      picture = image(int(data))
      width, height = (side * SHORT_SIDE // min(picture.size) for side in picture.size)
      left, top = (width - CROP) // 2, (height - CROP) // 2
      picture = picture.resize((width, height), Image.Resampling.BICUBIC).crop((left, top, left + CROP, top + CROP))
      return ((np.asarray(picture) / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)

postprocess: |
  import json


  def postprocess(ctx, outputs):
      return [json.dumps(best) for best in np.argsort(-outputs[0], axis=1)[:, :5].tolist()]
