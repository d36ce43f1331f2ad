"""Labelling batches of posts with a language model, and saving each answer as it arrives."""

import hashlib
import json
from collections.abc import MutableMapping
from dataclasses import dataclass, field

from data_builders.errors import InputError
from keras_senti.annotation.endpoint import Endpoint, ModerationError, RequestRejectedError
from keras_senti.annotation.prompts import Answer, Prompt

REJECTED = "rejected by the provider's moderation"
_INVALID = "the reply was empty, or had no label of the codebook"
_MAX_SINGLE_POST_ATTEMPTS = 2
_MAX_CONSECUTIVE_FAILURES = 20


@dataclass
class Labeller:
    """Gets an answer or a reason for each post.

    Attributes:
        identity: The endpoint and model. An answer is reused only for the same identity, codebook and text.
        saved_answers: JSON by digest: an answer, or null for a refusal. It holds no text and no API key.
    """

    endpoint: Endpoint
    prompt: Prompt
    context_length: int
    identity: str
    saved_answers: MutableMapping
    _failures: dict[str, str] = field(default_factory=dict, init=False)
    _consecutive_failure_count: int = field(default=0, init=False)

    def is_saved(self, text: str) -> bool:
        return self._compute_digest(text) in self.saved_answers

    def get_answer(self, text: str) -> Answer | None:
        return json.loads(self.saved_answers.get(self._compute_digest(text), "null"))

    def get_failure(self, text: str) -> str:
        """Return why `text` has no answer."""
        return REJECTED if self.is_saved(text) else self._failures.get(text, "no text")

    def label_batch(self, texts: list[str], attempt: int = 1) -> None:
        """Request `texts`, then each half of those without an answer, down to single posts.

        Raises:
            InputError: If the endpoint fails, or `_MAX_CONSECUTIVE_FAILURES` posts in a row get no answer.
        """
        failure = self._request_answers(texts)
        remaining = [text for text in texts if not self.is_saved(text)]
        if len(texts) > 1:
            middle = len(remaining) // 2
            for half in filter(None, [remaining[:middle], remaining[middle:]]):
                self.label_batch(half)
        elif failure == REJECTED:
            self._save_answer(texts[0], None)
        elif remaining and failure == _INVALID and attempt < _MAX_SINGLE_POST_ATTEMPTS:
            self.label_batch(texts, attempt + 1)
        elif remaining:
            self._failures[texts[0]] = failure
            self._consecutive_failure_count += 1
            if self._consecutive_failure_count == _MAX_CONSECUTIVE_FAILURES:
                raise InputError(
                    f"{_MAX_CONSECUTIVE_FAILURES} posts in a row got no label ({failure}). Check --llm and "
                    "the codebook."
                )

    def _request_answers(self, texts: list[str]) -> str:
        """Save the valid answers to one request, and return the reason for any that are missing."""
        prompt = self.prompt
        try:
            reply = self.endpoint.request_reply(
                prompt.system_message,
                prompt.format_posts(texts),
                prompt.build_schema(len(texts)),
                self.context_length,
            )
        except RequestRejectedError as error:
            return REJECTED if isinstance(error, ModerationError) else str(error)
        for text, answer in zip(texts, prompt.parse_reply(reply, len(texts)), strict=True):
            if answer:
                self._save_answer(text, answer)
                self._consecutive_failure_count = 0
        return _INVALID

    def _save_answer(self, text: str, answer: Answer | None) -> None:
        self.saved_answers[self._compute_digest(text)] = json.dumps(answer)

    def _compute_digest(self, text: str) -> str:
        return hashlib.sha256(
            json.dumps([self.identity, self.prompt.system_message, text]).encode()
        ).hexdigest()
