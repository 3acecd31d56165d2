"""From a model's weights to an ONNX graph, and back."""
