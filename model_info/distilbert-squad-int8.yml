name: distilbert-squad-int8
description: distilbert-squad with its weights quantised to 8 bits, and its activations as it runs.
extends: distilbert-squad.yml

backends:
  onnxruntime:
    base_url: hf://distilbert/distilbert-base-cased-distilled-squad@564e9b582944a57a3e586bbb98fd6f0a4118db7f
    graph_path: config.json
    weights_path: model.safetensors
    weights_checksum: f198de8ef6e40aeccd6eaa86e34dde73c3bb4bf0e54003cd182a18c29a1811db
    transformers: AutoModelForQuestionAnswering
    quantize: int8
