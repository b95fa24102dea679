import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits

from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.config import Architecture, ModelConfig
from kgpipe.extract.model.layout import WordSpan, lay_out
from kgpipe.extract.model.weights import merge_adapters
from kgpipe.extract.onnx.backend import CpuBackend
from kgpipe.extract.onnx.encoder import Encoded, OnnxEncoder
from kgpipe.extract.onnx.graph import GraphBuilder
from kgpipe.extract.onnx.heads import OnnxHeads
from kgpipe.extract.torch.backend import ForwardPass, TorchBackend
from kgpipe.extract.torch.batch import MentionBatch, TokenBatch
from kgpipe.extract.torch.encoder import Encoder
from kgpipe.extract.torch.tag import PairScorer, Tag, localized_context

TEXTS = [
    "Ada Quill works for Acme. Quill lives in Oslo. Ben Rook lives in Lima.",
    "Oslo",
    "Dov Lark works for Globex.",
]
MENTIONS = [WordSpan(0, 2, 1), WordSpan(4, 5, 0), WordSpan(6, 7, 1), WordSpan(9, 10, 1), WordSpan(11, 13, 0)]
FORMS = {
    "default": {},
    "paper": {"two_pass": True, "residual": False, "pair_features": False, "cluster_context": False},
    "table filler": {"graph_layers": 0, "cluster_context": False},
    "no syntax": {"edge_types": ("coreference", "relation"), "graph_layers": 3},
}


def random_model(family="bert", **form):
    encoder = {
        "model_type": family,
        "vocab_size": 40,
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 64,
        "max_position_embeddings": 514,
        "pad_token_id": 1,
        "layer_norm_eps": 1e-5,
        "initializer_range": 0.15,
    }
    config = ModelConfig(
        Architecture("toy", coarse_width=16, fine_width=24, **form),
        encoder,
        ("a", "b"),
        ("r", "s"),
        statuses=True,
    )
    torch.manual_seed(0)
    model = Tag(config).eval().requires_grad_(False)
    return model, config, {name: value.numpy() for name, value in model.named_parameters()}


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_the_encoders_equal_that_of_transformers(tokenizer, family):
    model, config, weights = random_model(family)
    (window,) = tokenizer.windows(TEXTS[0])
    batch = TokenBatch.of([window])
    encoded = model.encoder(*batch)
    rows = model.encoder.attention_rows(encoded, torch.tensor([[3, 7]]))
    model.encoder.base.set_attn_implementation("eager")
    expected = model.encoder.base(batch.token_ids, output_attentions=True)
    torch.testing.assert_close(encoded.hidden, expected.last_hidden_state)
    torch.testing.assert_close(rows, expected.attentions[-1][:, :, [3, 7]])
    for precision, error in (("float32", 0.001), ("mixed", 0.05), ("int8", 0.05)):
        tuned = OnnxEncoder(weights, "encoder", config.encoder_config, precision, 1)
        for found, wanted in zip(tuned(window.token_ids, window.shapes), encoded, strict=False):
            assert np.linalg.norm(found - wanted[0].numpy()) < error * wanted.norm()


def test_mixed_precision_keeps_small_features_beside_huge_ones():
    random = np.random.default_rng(0)
    x, weight = random.normal(size=(2, 200, 200)).astype(np.float32)
    x[:, [7, 99]] *= 500
    weight[:, [7, 99]] /= 500

    def error(precision):
        graph = GraphBuilder(precision)
        session = graph.session([graph.product(graph.input("x", "rows", 200), weight)])
        return np.linalg.norm(session.run(None, {"x": x})[0] - x @ weight.T) / np.linalg.norm(x @ weight.T)

    assert error("mixed") < 0.03
    assert error("int8") > 0.5


def test_adapters_start_as_no_change_and_freeze_the_layers(tokenizer):
    encoder = Encoder(random_model()[1].encoder_config).eval()
    batch = TokenBatch.of(tokenizer.windows(TEXTS[0]))
    before = encoder(*batch).hidden
    encoder.add_adapters(2)
    torch.testing.assert_close(encoder(*batch).hidden, before)
    trained = [
        name
        for name, value in encoder.base.encoder.named_parameters()
        if value.requires_grad and value.ndim == 2
    ]
    assert len(trained) == 2 * 6 * 2
    assert all("adapter" in name for name in trained)


def test_the_pair_scorer_is_the_papers_formula():
    torch.manual_seed(0)
    scorer = PairScorer(hidden=6, width=4, block=4, features=1, outputs=3)
    mentions, hidden, attention = torch.randn(3, 6), torch.randn(9, 6), torch.rand(3, 2, 9)
    found = scorer(mentions[None], hidden[None], localized_context(attention[None]), torch.zeros(1, 3, 3, 1))
    i, j = 2, 0
    q = (attention[i] * attention[j]).sum(dim=0)
    c = hidden.T @ (q / q.sum())
    head = torch.tanh(scorer.mention(mentions[i]) + scorer.context(c))[:4]
    tail = torch.tanh(scorer.mention(mentions[j]) + scorer.context(c))[4:]
    expected = head @ scorer.bilinear.weight.view(3, 4, 4) @ tail + scorer.linear(torch.cat([head, tail]))
    torch.testing.assert_close(found[0, i, j], expected)


@pytest.mark.parametrize("form", FORMS)
def test_the_tuned_heads_equal_pytorch(tokenizer, form):
    model, config, weights = random_model(**FORMS[form])
    marker = tokenizer.marker if config.architecture.two_pass else None
    layout = lay_out(tokenizer.windows(TEXTS[0])[0], MENTIONS, marker)
    encoded = model.encoder(*TokenBatch.of([layout]))
    expected = model.fill_tables(encoded, MentionBatch.of([layout]))[2:]
    pairs = ~np.eye(len(MENTIONS), dtype=bool)
    heads = OnnxHeads(weights, config, "float32", fine_threshold=-np.inf)
    found = heads(Encoded(*(x[0].numpy() for x in encoded[:3])), layout)
    for table, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(table[pairs], wanted[0][pairs], atol=1e-4)


@pytest.mark.parametrize("precision", ["mixed", "int8"])
def test_rounding_moves_the_heads_scores_little(tokenizer, precision):
    model, config, weights = random_model()
    layout = lay_out(tokenizer.windows(TEXTS[0])[0], MENTIONS)
    encoded = Encoded(*(x[0].numpy() for x in model.encoder(*TokenBatch.of([layout]))[:3]))
    exact, rounded = (OnnxHeads(weights, config, p, -np.inf)(encoded, layout) for p in ("float32", precision))
    for table, wanted in zip(rounded, exact, strict=True):
        assert 0 < np.abs(table - wanted).max() < 0.03


def test_markers_surround_each_mention(tokenizer):
    layout = lay_out(
        tokenizer.windows("Ada Quill Acme works")[0], [WordSpan(0, 2, 0), WordSpan(2, 3, 0)], tokenizer.marker
    )
    tokens = [tokenizer.tokenizer.id_to_token(token) for token in layout.token_ids]
    assert " ".join(tokens) == "[CLS] * Ada Quill * * Acme * works [SEP]"
    assert layout.anchors.tolist() == [1, 5]


def assert_same_scores(found, expected):
    assert len(found) == len(expected)
    assert any(len(scores.mentions) > 2 for scores in expected)
    for scores, wanted in zip(found, expected, strict=True):
        assert [mention[:3] for mention in scores.mentions] == [mention[:3] for mention in wanted.mentions]
        if len(wanted.mentions) > 1:
            for table, wanted_table in zip(scores[1:], wanted[1:], strict=True):
                np.testing.assert_allclose(table, wanted_table, atol=1e-4)


@pytest.mark.parametrize("form", ["default", "paper"])
def test_padded_batches_equal_single_windows(tokenizer, form):
    forward = ForwardPass(random_model(**FORMS[form])[0], "cpu")
    windows = [window for text in TEXTS for window in tokenizer.windows(text)]
    single = TorchBackend(forward, tokenizer.marker).score(windows)
    assert_same_scores(TorchBackend(forward, tokenizer.marker, 1000).score(windows), single)


def test_the_two_pass_form_runs_on_the_tuned_path(tokenizer):
    model, config, weights = random_model(**FORMS["paper"])
    windows = tokenizer.windows(TEXTS[2])
    (found,) = CpuBackend(weights, config, tokenizer.marker, 1).score(windows)
    (expected,) = TorchBackend(ForwardPass(model, "cpu"), tokenizer.marker).score(windows)
    pairs = ~np.eye(len(found.mentions), dtype=bool)
    np.testing.assert_allclose(found.margins[pairs], expected.margins[pairs], atol=0.05)


def test_the_tuned_path_agrees_with_the_reference_on_the_shipped_model(fast_extractor, examples):
    def mentions_and_relations(extractions):
        mentions, relations = set(), {}
        for number, extraction in enumerate(extractions):
            mentions |= {(number, m.start, m.end) for m in extraction.mentions}
            first = {m.cluster: m.start for m in reversed(extraction.mentions)}
            for r in extraction.relations:
                relations[number, first[r.subject_cluster], r.predicate, first[r.object_cluster]] = (
                    r.confidence
                )
        return mentions, relations

    reference = Predictor.load(fast_extractor.info, "cpu", reference=True)
    mentions, relations = mentions_and_relations(fast_extractor.extract(examples))
    wanted_mentions, wanted = mentions_and_relations(reference.extract(examples))
    assert len(mentions & wanted_mentions) > 0.96 * len(mentions | wanted_mentions)
    gaps = [abs(relations.get(key, 0) - confidence) for key, confidence in wanted.items() if confidence > 0.5]
    assert len(gaps) > 100
    assert np.median(gaps) < 0.02
    assert np.mean(gaps) < 0.06


def test_merged_adapters_do_not_depend_on_the_number_of_cores():
    """A last bit that differs can round to another int8."""
    random = np.random.default_rng(0)
    shapes = {"a.weight": (768, 3072), "a.adapter_up": (768, 32), "a.adapter_down": (32, 3072)}
    weights = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    with threadpool_limits(1):
        alone = merge_adapters(weights)["a.weight"]
    with threadpool_limits(2):
        np.testing.assert_array_equal(merge_adapters(weights)["a.weight"], alone)
