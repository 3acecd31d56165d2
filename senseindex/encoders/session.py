"""Open an onnxruntime session on the threads and device that were asked for."""

from __future__ import annotations

import os
from pathlib import Path

# From release 1.32, importing onnxruntime would write a device id and queue reports for upload.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

from senseindex._util.cpus import usable_cpus
from senseindex.errors import InputError, ResourceError


def providers(device: str) -> list[str]:
    if device == "cpu":
        return ["CPUExecutionProvider"]
    if device != "cuda":
        raise InputError(f"Unknown device {device!r}. Use 'cpu' or 'cuda'.")
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise ResourceError(
            "This onnxruntime has no CUDA provider. Replace it with onnxruntime-gpu, or use "
            "device='cpu'."
        )
    return ["CUDAExecutionProvider", "CPUExecutionProvider"]


def open_session(
    model: Path | bytes, threads: int | None = None, device: str = "cpu"
) -> onnxruntime.InferenceSession:
    wanted = providers(device)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cpus()
    options.log_severity_level = 3
    # Our graphs are written already fused, and window lengths vary too much to plan memory for.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    source = model if isinstance(model, bytes) else str(model)
    session = onnxruntime.InferenceSession(source, options, providers=wanted)
    if session.get_providers()[0] != wanted[0]:
        raise ResourceError(
            "onnxruntime could not start its CUDA provider: check the GPU's driver and the CUDA "
            "and cuDNN libraries, or use device='cpu'."
        )
    return session
