import os
import subprocess
import sys

import pytest

from kgpipe.errors import KgpipeError
from kgpipe.link.concepts.encoder import check_encoder


def test_a_folder_without_the_encoder_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("KGPIPE_CONCEPT_ENCODER", str(tmp_path))
    with pytest.raises(KgpipeError, match=r"lacks onnx/model_quantized\.onnx"):
        check_encoder()


def test_offline_with_an_empty_cache_gives_the_remedy(tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", "from kgpipe.link.concepts.encoder import check_encoder; check_encoder()"],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "KGPIPE_CONCEPT_ENCODER": ""},
        capture_output=True,
        text=True,
    )
    assert "KgpipeError: Cannot download the embedder" in result.stderr
    assert "set KGPIPE_CONCEPT_ENCODER" in result.stderr
