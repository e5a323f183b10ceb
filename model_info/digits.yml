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

default_backends: [onnxruntime, pytorch]
backends:
  onnxruntime: {graph_path: digits.onnx}
  pytorch: {graph_path: digits.pt}
  tensorflow:
    graph_path: saved
    build: |
      import numpy
      import tensorflow as tf


      def build(folder):
          module = tf.Module()
          module.weights = w = {name: tf.Variable(value) for name, value in numpy.load(fetch("weights.npz")).items()}

          @tf.function(input_signature=[tf.TensorSpec([None, 64], tf.float32, "pixels")])
          def scores(pixels):
              hidden = tf.nn.relu(tf.nn.bias_add(pixels @ w["w1"], w["b1"]))
              return tf.nn.bias_add(hidden @ w["w2"], w["b2"])

          tf.saved_model.save(module, str(folder / "saved"), signatures=scores)
  mxnet:
    graph_path: digits-symbol.json
    weights_path: digits-0000.params
    build: |
      import mxnet as mx
      import numpy


      def build(folder):
          w = {name: mx.nd.array(value.T) for name, value in numpy.load(fetch("weights.npz")).items()}
          var = {name: mx.sym.var(name) for name in w}
          sums = mx.sym.FullyConnected(mx.sym.var("pixels"), var["w1"], var["b1"], num_hidden=64)
          hidden = mx.sym.Activation(sums, act_type="relu")
          scores = mx.sym.FullyConnected(hidden, var["w2"], var["b2"], num_hidden=10)
          mx.model.save_checkpoint(str(folder / "digits"), 0, scores, w, {})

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
      numpy.savez(folder / "weights.npz", w1=w1.T.copy(), b1=b1, w2=w2.T.copy(), b2=b2)  # for the other backends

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
