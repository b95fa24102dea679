"""TAG on a CPU, through ONNX Runtime."""
