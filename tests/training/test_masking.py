from dataclasses import replace

import numpy as np
import pytest

from kgpipe.extract.extractor import load_tokenizer
from kgpipe.extract.model.folder import read_model_info
from kgpipe.labelled.document import LabelledDocument
from kgpipe.training.recipe import Dataset, Recipe, Stage
from kgpipe.training.setup import plan_recipe
from tests.tiny import write_recipe
from tests.training.test_train import train


def test_each_epoch_hides_other_whole_words_in_the_stage_that_asks_for_it():
    info, data = read_model_info("fast"), Dataset("text")
    tokenizer = load_tokenizer(info)
    masked = Stage((data,), epochs=200, batch_size=1, masked_words=0.2)
    recipe = Recipe(info.config.architecture, (masked, replace(masked, epochs=1, masked_words=0)), (data,))
    document = LabelledDocument("", "Zbigniew Quillfeather sailed to Tierra del Fuego.", (), None)
    *steps, plain = (
        step.examples[0].window
        for step in plan_recipe(recipe, {data: [document]}, tokenizer, info.config, info.schema)
    )
    assert plain.token_ids.tolist() == tokenizer.windows(document.text)[0].token_ids.tolist()

    hidden = np.array([window.token_ids != plain.token_ids for window in steps])
    shown_as = np.array([window.token_ids for window in steps])[hidden]
    assert set(shown_as) == {tokenizer.tokenizer.token_to_id("[MASK]")}
    assert hidden[:, plain.word_tokens].mean(axis=0) == pytest.approx(0.2, abs=0.1)
    assert not hidden[:, [0, -1]].any()
    later_tokens = np.setdiff1d(np.arange(1, hidden.shape[1] - 1), plain.word_tokens)
    assert len(later_tokens) > 3
    assert (hidden[:, later_tokens] == hidden[:, later_tokens - 1]).all()


@pytest.mark.parametrize(("share", "words"), [(0.1, "needs an encoder with a [MASK]"), (1, "and below 1")])
def test_masking_needs_a_mask_token_and_words_left_to_read(tmp_path, capsys, share, words):
    recipe = write_recipe(tmp_path)
    recipe.write_text(f"{recipe.read_text()}masked_words = {share}\n")
    assert train(recipe, tmp_path / "model") == 2
    assert words in capsys.readouterr().err
