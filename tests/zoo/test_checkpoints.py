"""The encoders against transformers, and the errors for unsupported or damaged checkpoints."""

import json
import pickle
import random
import shutil
import zipfile

import keras
import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf

from data_builders import corpora
from data_builders.errors import InputError
from zoo.checkpoints.torch_format import read_torch_tensors
from zoo.models.encoder import Bert
from zoo.options import DEFAULT_ENCODER, BertOptions
from zoo.text.cleaning import Clean, clean

TEXTS = ["今天开心", "", "abcd 电影失望,天气一般!" * 3, "Abx好 Café ①"]
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"


@pytest.fixture
def encoder_copy(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "encoder")


@pytest.fixture(scope="module")
def transformers():
    pytest.importorskip("torch")
    return pytest.importorskip("transformers")


def write_json(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content), "utf-8")


def build_encoder(encoder, **options):
    """Return a model from raw text to the encoder's packed ids, hidden states and pooled output."""
    text, options = keras.Input((), dtype="string"), BertOptions(encoder=encoder, **options)
    bert = Bert(Clean(keep_case=options.keeps_case)(text), options)
    outputs = {"ids": bert.ids, "states": bert.tokens.values, "pooled": bert.get_pooled_output()}
    return keras.Model(text, outputs)


def assert_outputs_match(transformers, encoder, texts, layer_count=2, **tokenizer_options):
    actual = build_encoder(encoder, encoder_layers=layer_count)(tf.constant(texts))
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, **tokenizer_options)
    texts = clean(texts, keep_case=BertOptions(encoder=encoder).keeps_case)
    batch = tokenizer(texts, padding=True, truncation=True, max_length=128, return_tensors="pt")
    model = transformers.AutoModel.from_pretrained(encoder, num_hidden_layers=layer_count)
    expected, mask = model.requires_grad_(False)(**batch), batch["attention_mask"] == 1
    np.testing.assert_array_equal(actual["ids"], batch["input_ids"][mask].numpy())
    np.testing.assert_allclose(actual["states"], expected.last_hidden_state[mask].numpy(), atol=1e-4)
    np.testing.assert_allclose(actual["pooled"], expected.pooler_output.numpy(), atol=1e-4)


@pytest.mark.slow
def test_tiny_bert_matches_transformers(transformers, tiny_encoder):
    assert_outputs_match(transformers, tiny_encoder, TEXTS)


@pytest.mark.slow
@pytest.mark.parametrize("tokenizer_options", [{"do_lower_case": False}, {"strip_accents": False}])
def test_directory_saved_by_transformers_matches(transformers, tiny_encoder, tmp_path, tokenizer_options):
    tokens = (tiny_encoder / "vocab.txt").read_text("utf-8").splitlines()
    tokens[-4:] = "Ab", "##x", "Café", "café"
    vocabulary = {token: index for index, token in enumerate(tokens)}
    transformers.BertTokenizer(vocabulary, **tokenizer_options).save_pretrained(tmp_path)
    transformers.BertModel.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    assert not (tmp_path / "vocab.txt").exists()
    assert BertOptions(encoder=tmp_path).keeps_case == ("do_lower_case" in tokenizer_options)
    assert_outputs_match(transformers, tmp_path, TEXTS)


@pytest.mark.slow
def test_tiny_xlm_roberta_matches_transformers(transformers, tmp_path):
    generator = random.Random(0)
    pieces = ["▁", *"今天开心电影失望abcdA", "今天", "▁今天", "电影", "▁ab", "▁Ab", "cd", "abcd"]
    vocabulary = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")]
    vocabulary += [(piece, generator.uniform(-9, -3)) for piece in pieces]
    transformers.XLMRobertaTokenizer(vocabulary).save_pretrained(tmp_path)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = transformers.XLMRobertaConfig(vocab_size=len(vocabulary), initializer_range=0.2, **sizes)
    transformers.XLMRobertaForMaskedLM(config).save_pretrained(tmp_path / "without_pooler")
    transformers.XLMRobertaModel(config).save_pretrained(tmp_path)
    assert_outputs_match(transformers, tmp_path, TEXTS)

    shutil.copytree(tmp_path / "without_pooler", tmp_path, dirs_exist_ok=True)
    outputs = build_encoder(tmp_path)(tf.constant(TEXTS[:1]))
    np.testing.assert_array_equal(outputs["pooled"], outputs["states"][:1])
    with pytest.raises(InputError, match="does not support sentence pairs"):
        Bert(keras.Input((), dtype="string"), BertOptions(encoder=tmp_path), ["电影"])


@pytest.mark.slow
def test_default_encoder_matches_transformers_on_real_posts(transformers, real_data):
    texts = corpora.load("ncov2020").splits["validation"]["text"][:64].tolist()
    assert_outputs_match(transformers, DEFAULT_ENCODER, texts, layer_count=1, do_lower_case=True)


@pytest.mark.slow
@pytest.mark.parametrize("use_zip", [True, False])
def test_read_torch_tensors_matches_torch(tmp_path, use_zip):
    torch = pytest.importorskip("torch")
    state = torch.nn.Linear(3, 4).state_dict()
    state |= {"view": state["weight"].T[1:], "ids": torch.arange(5).expand(1, -1)}
    state |= {"half": state["bias"].half(), "parameter": torch.nn.Parameter(state["bias"].bfloat16())}
    torch.save(state, tmp_path / "model.bin", _use_new_zipfile_serialization=use_zip)
    actual = read_torch_tensors(tmp_path / "model.bin")
    assert list(actual) == list(state)
    for name, expected in state.items():
        np.testing.assert_array_equal(actual[name].astype("float32"), expected.detach().float().numpy())


@pytest.mark.slow
def test_hfl_layout_loads_and_reports_truncation(tiny_encoder, encoder_copy):
    torch = pytest.importorskip("torch")
    tensors = safetensors.numpy.load_file(tiny_encoder / "model.safetensors")
    path = encoder_copy / "pytorch_model.bin"
    state = {name: torch.tensor(value) for name, value in tensors.items()}
    torch.save(state, path, _use_new_zipfile_serialization=False)
    (encoder_copy / "model.safetensors").unlink()
    write_json(encoder_copy / "tokenizer_config.json", {"init_inputs": []})
    actual, expected = (build_encoder(encoder).get_weights() for encoder in (encoder_copy, tiny_encoder))
    np.testing.assert_equal(actual, expected)

    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"pytorch_model\.bin is damaged"):
        build_encoder(encoder_copy)


def test_read_torch_tensors_rejects_python_objects(tmp_path):
    class FileCreator:
        def __reduce__(self):
            return open, (str(tmp_path / "created"), "w")

    with zipfile.ZipFile(tmp_path / "model.bin", "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(FileCreator()))
    with pytest.raises(InputError, match=r"Python object '_io\.open'"):
        read_torch_tensors(tmp_path / "model.bin")
    assert not (tmp_path / "created").exists()


def test_bfloat16_safetensors_load_as_float32(encoder_copy):
    path = encoder_copy / "model.safetensors"
    tensors = {
        name: value.astype(ml_dtypes.bfloat16)
        for name, value in safetensors.numpy.load(path.read_bytes()).items()
    }
    safetensors.numpy.save_file(tensors, path)
    table = build_encoder(encoder_copy).get_layer("encoder_tokens").table.numpy()
    np.testing.assert_array_equal(table, tensors["bert.embeddings.word_embeddings.weight"].astype("float32"))


@pytest.mark.parametrize(
    ("pooling_config", "pool_states"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda states: states[0]),
        ({"pooling_mode_mean_tokens": True, "include_prompt": True}, lambda states: states.mean(0)),
        ({"pooling_mode": "max"}, lambda states: states.max(0)),
    ],
)
def test_sentence_transformers_pooling_replaces_the_pooler(encoder_copy, pooling_config, pool_states):
    write_json(encoder_copy / "1_Pooling" / "config.json", pooling_config)
    outputs = build_encoder(encoder_copy)(tf.constant(TEXTS[:1]))
    np.testing.assert_allclose(outputs["pooled"][0], pool_states(outputs["states"].numpy()), atol=1e-6)


@pytest.mark.parametrize(
    ("has_uppercase", "files", "expected"),
    [
        (True, {}, True),
        (True, {"tokenizer_config.json": {"do_lower_case": True}}, False),
        (True, {"sentence_bert_config.json": {"do_lower_case": True}}, False),
        (False, {"tokenizer_config.json": {"do_lower_case": False}}, False),
    ],
)
def test_keeps_case_follows_the_checkpoint(encoder_copy, has_uppercase, files, expected):
    path = encoder_copy / "vocab.txt"
    if has_uppercase:
        path.write_text(path.read_text("utf-8").replace("\nab\n", "\nAb\n"), "utf-8")
    for name, content in files.items():
        write_json(encoder_copy / name, content)
    assert BertOptions(encoder=encoder_copy).keeps_case is expected


@pytest.mark.parametrize("name", ["config.json", "vocab.txt", "model.safetensors"])
@pytest.mark.parametrize(
    ("damage_content", "message"),
    [
        (lambda content: content[:50], "is damaged"),
        (lambda _: b"", "is damaged"),
        (lambda _: LFS_POINTER, "LFS"),
    ],
)
def test_damaged_file_is_named_in_one_line(encoder_copy, name, damage_content, message):
    path = encoder_copy / name
    path.write_bytes(damage_content(path.read_bytes()))
    with pytest.raises(InputError, match=rf"\A.*{name}.* {message} .*\Z"):
        build_encoder(encoder_copy)


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("config.json", {"model_type": "distilbert"}, "model_type 'distilbert' is not supported"),
        ("config.json", {"hidden_act": "relu"}, "hidden_act 'relu' is not supported"),
        ("config.json", {"intermediate_size": 64}, r"has shape \(32, 16\)"),
        ("config.json", {"num_hidden_layers": 3}, r"has no weight encoder\.layer\.2"),
        ("config.json", {"vocab_size": 5}, "vocab_size in config.json is 5"),
        (
            "tokenizer.json",
            {"model": {"type": "BPE"}, "pre_tokenizer": {"type": "ByteLevel"}},
            "a BPE tokenizer",
        ),
        ("1_Pooling/config.json", {"pooling_mode_lasttoken": True}, "lasttoken"),
    ],
)
def test_unsupported_checkpoint_is_rejected_by_name(encoder_copy, name, overrides, message):
    path = encoder_copy / name
    write_json(path, (json.loads(path.read_bytes()) if path.exists() else {}) | overrides)
    with pytest.raises(InputError, match=message):
        build_encoder(encoder_copy)


def test_missing_checkpoint_is_reported(tmp_path):
    with pytest.raises(InputError, match=r"no config\.json"):
        build_encoder(tmp_path)
    with pytest.raises(InputError, match="HF_ENDPOINT"):
        build_encoder(tmp_path / "missing")
