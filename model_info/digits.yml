name: digits
description: A small perceptron that reads scikit-learn's 8 × 8 digits; built here, with no download.
license: BSD-3-Clause
references:
  - https://scikit-learn.org/stable/modules/generated/sklearn.datasets.load_digits.html
modality: image_classification
inputs:
  - type: image
    description: 64 grey levels from 0 to 1
    parameters: {element_type: float32}
outputs:
  - type: classification
    description: a score for each digit
    parameters: {element_type: float32}
max_batchsize: 32

backends:
  onnxruntime: {graph_path: digits.onnx}
  pytorch: {graph_path: digits.pt}

build: |
  import numpy
  import onnx
  import torch
  from onnx import TensorProto, helper, numpy_helper
  from sklearn.datasets import load_digits
  from sklearn.neural_network import MLPClassifier
  from threadpoolctl import threadpool_limits


  def build(folder):
      """Train on four images in five; the fifth is for the test."""
      pixels, labels = load_digits(return_X_y=True)
      train = [index for index in range(len(labels)) if index % 5]
      trained = MLPClassifier((64,), solver="lbfgs", alpha=0.1, random_state=0, max_iter=400)
      with threadpool_limits(1):  # Another number of threads would sum in another order, and train other weights.
          trained.fit(pixels[train] / 16, labels[train])
      layers = zip(trained.coefs_, trained.intercepts_)
      (w1, b1), (w2, b2) = [(w.T.astype("float32"), b.astype("float32")) for w, b in layers]

      module = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 10))
      weights = {"0.weight": w1, "0.bias": b1, "2.weight": w2, "2.bias": b2}
      module.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
      torch.jit.script(module).save(folder / "digits.pt")

      graph = helper.make_graph(
          [
              helper.make_node("Gemm", ["pixels", "0.weight", "0.bias"], ["sums"], transB=1),
              helper.make_node("Relu", ["sums"], ["hidden"]),
              helper.make_node("Gemm", ["hidden", "2.weight", "2.bias"], ["scores"], transB=1),
          ],
          "digits",
          [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, ["batch", 64])],
          [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", 10])],
          [numpy_helper.from_array(value, name) for name, value in weights.items()],
      )
      model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
      onnx.save(model, folder / "digits.onnx")

      # Beside the weights, because importing scikit-learn would add seconds and 100 MB to every trial.
      numpy.savez(folder / "test.npz", pixels=pixels[::5] / 16, labels=labels[::5])

init: |
  import numpy


  def init(count):
      global pixels, labels
      test = numpy.load(fetch("test.npz"))
      pixels, labels = test["pixels"][: count or None], test["labels"][: count or None]
      return len(labels)

preprocess: |
  def preprocess(ctx, data):
      return pixels[int(data)]

postprocess: |
  def postprocess(ctx, outputs):
      return [f"[{digit}]" for digit in outputs[0].argmax(axis=1).tolist()]

score: |
  def score(answers):
      return {"top1": 100 * numpy.mean(numpy.ravel(answers) == labels)}
