"""BERT in torch with transformers, and in ONNX Runtime, with dynamic padding and length-sorted batches."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

ENCODER = "google-bert/bert-base-chinese"
MAX_LENGTH = 128
Scorer = Callable[[Sequence[str]], np.ndarray]

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER, do_lower_case=True)


def tokenize_texts(texts: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
    """Return ids and an attention mask, padded only to the longest of `texts`."""
    batch = tokenizer(list(texts), padding=True, truncation=True, max_length=MAX_LENGTH, return_tensors="pt")
    return batch["input_ids"], batch["attention_mask"]


def count_tokens(texts: Sequence[str]) -> np.ndarray:
    return np.array(
        [len(ids) for ids in tokenizer(list(texts), truncation=True, max_length=MAX_LENGTH)["input_ids"]]
    )


class Bert(torch.nn.Module):
    """BERT with a linear layer on its first token."""

    def __init__(self) -> None:
        super().__init__()
        self.bert = transformers.BertModel.from_pretrained(ENCODER, add_pooling_layer=False)
        self.head = torch.nn.Linear(768, 3)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.head(self.bert(ids, mask).last_hidden_state[:, 0])


class BertBiGru(Bert):
    """The same network as `bert_fgm_bigru`."""

    def __init__(self) -> None:
        super().__init__()
        self.gru = torch.nn.GRU(768, 128, bidirectional=True, batch_first=True)
        self.head = torch.nn.Sequential(
            torch.nn.Linear(256, 128), torch.nn.ReLU(), torch.nn.Dropout(0.1), torch.nn.Linear(128, 3)
        )

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        tokens = self.bert(ids, mask).last_hidden_state
        packed = torch.nn.utils.rnn.pack_padded_sequence(tokens, mask.sum(1), True, enforce_sorted=False)
        return self.head(torch.cat(list(self.gru(packed)[1]), dim=1))


def create_length_sorted_scorer(
    forward: Callable[[torch.Tensor, torch.Tensor], np.ndarray], batch_size: int = 16
) -> Scorer:
    """Return a scorer that sorts posts by token count, so that its batches have almost no padding."""

    def compute_logits(texts: Sequence[str]) -> np.ndarray:
        order = np.argsort(count_tokens(texts))
        logits = np.empty((len(texts), 3), np.float32)
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            logits[rows] = forward(*tokenize_texts([texts[row] for row in rows]))
        return logits

    return compute_logits


def create_torch_scorer(bfloat16: bool = False) -> Scorer:
    model = BertBiGru().eval().to(torch.bfloat16 if bfloat16 else torch.float32)
    return create_length_sorted_scorer(
        torch.inference_mode()(lambda ids, mask: model(ids, mask).float().numpy())
    )


def create_onnx_scorer(int8: bool = False, batch_size: int = 16) -> Scorer:
    """Return BERT without the BiGRU in ONNX Runtime. The graphs are cached in the temporary directory."""
    import onnxruntime
    from onnxruntime import quantization

    cache_directory = Path(tempfile.gettempdir(), "keras-senti-peers")
    float_path, quantized_path = cache_directory / "bert.onnx", cache_directory / "bert-int8.onnx"
    if not quantized_path.exists():
        cache_directory.mkdir(exist_ok=True)
        axes = {name: {0: "posts", 1: "tokens"} for name in ("ids", "mask")}
        example = tokenize_texts(["今天", "今天很好"])
        torch.onnx.export(
            Bert().eval(), example, float_path, input_names=list(axes), dynamic_axes=axes, dynamo=False
        )
        quantization.quantize_dynamic(float_path, quantized_path, weight_type=quantization.QuantType.QInt8)
    session = onnxruntime.InferenceSession(quantized_path if int8 else float_path)
    return create_length_sorted_scorer(
        lambda ids, mask: session.run(None, {"ids": ids.numpy(), "mask": mask.numpy()})[0], batch_size
    )
