name: distilbert-squad
description: DistilBERT, cased and distilled on SQuAD 1.1, which finds a question's answer in a passage.
license: Apache-2.0
references:
  - https://huggingface.co/distilbert/distilbert-base-cased-distilled-squad
modality: question_answering
inputs:
  - {type: tokens, description: "384 ids: the question and a window of the passage", parameters: {element_type: int64}}
  - {type: mask, description: 1 for each token that is no padding, parameters: {element_type: int64}}
outputs:
  - {type: logits, description: that the answer starts at each token, parameters: {element_type: float32}}
  - {type: logits, description: that it ends there, parameters: {element_type: float32}}
dataset: squad
max_batchsize: 4

backends:
  onnxruntime: &checkpoint
    base_url: hf://distilbert/distilbert-base-cased-distilled-squad@564e9b582944a57a3e586bbb98fd6f0a4118db7f
    graph_path: config.json
    weights_path: model.safetensors
    weights_checksum: f198de8ef6e40aeccd6eaa86e34dde73c3bb4bf0e54003cd182a18c29a1811db
    transformers: AutoModelForQuestionAnswering
  pytorch: *checkpoint

preprocess: |
  def tokenizer_file():
      return fetch("hf://distilbert/distilbert-base-cased-distilled-squad@564e9b582944a57a3e586bbb98fd6f0a4118db7f/tokenizer.json")


  def preprocess(ctx, data):
      encoding = windows[int(data)].encoding
      return encoding.ids, encoding.attention_mask

postprocess: |
  import json


  def postprocess(ctx, outputs):
      return [json.dumps([starts, ends]) for starts, ends in zip(outputs[0].tolist(), outputs[1].tolist())]
