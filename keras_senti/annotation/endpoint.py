"""A client for an OpenAI-compatible chat endpoint, which adapts to the parameters that a provider rejects."""

import json
import os
import re
from typing import Any, Self
from urllib.parse import urlsplit

from data_builders.errors import InputError
from data_builders.optional import import_optional

DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"
MAX_RETRIES = 5  # of a timeout, a 429 or a 5xx, with the delays that `openai` chooses
_MAX_DETAIL_LENGTH = 300
_MODERATION = re.compile(
    r"(?i)content exists risk|data_?inspection_?failed|\b1301\b|content[_ ]?(filter|policy)|invalid_prompt"
)
_FORMAT_ERROR = re.compile("(?i)response_format|json|schema")
_LENGTH_ERROR = re.compile("(?i)context|too (long|large)")
_STATUS_HINTS = {
    401: "Put the provider's key in the environment variable {variable}",
    402: "The account's balance is empty. Add credit",
    403: "The key in {variable} has no access to this model. Check the key and --llm",
    404: "Check --llm, and --base-url, which usually ends in /v1",
    429: "The rate limit did not clear, or the account's balance is empty. Wait, or add credit",
}


class RequestRejectedError(Exception):
    """The endpoint gave no answer for these posts, but may answer for fewer or for others."""


class ModerationError(RequestRejectedError):
    """The provider rejects one of these posts, and will do so every time."""


class Endpoint:
    """Sends requests to `base_url` alone: it follows no redirect, and ignores proxies in the environment.

    Args:
        base_url: The URL before `/chat/completions`.
        model_name: The provider's name for the model.
        key_variable: The environment variable with the API key. If None, `DEFAULT_KEY_VARIABLE` if it is set.
        proxy: The URL of an HTTP proxy to connect through.

    Raises:
        InputError: If a URL or the key is malformed, or `openai` is not installed.
    """

    def __init__(self, base_url: str, model_name: str, key_variable: str | None, proxy: str | None) -> None:
        self._openai = import_optional("openai", "label-sheet")
        self.host, self._model_name = _parse_host(base_url, "--base-url"), model_name
        if urlsplit(base_url).query or "@" in urlsplit(base_url).netloc:
            raise InputError("--base-url must have no query or password. Put the key in the environment.")
        if proxy is not None:
            _parse_host(proxy, "--proxy")
        self._key_variable, self._key = key_variable or DEFAULT_KEY_VARIABLE, _read_key(key_variable)
        self._client = self._openai.OpenAI(
            base_url=base_url.strip().rstrip("/").removesuffix("/chat/completions"),
            api_key=self._key or "none",  # local servers need no key, but `openai` requires one
            max_retries=MAX_RETRIES,
            http_client=self._openai.DefaultHttpx2Client(
                follow_redirects=False, trust_env=False, proxy=proxy
            ),
            # `openai` would take these from the environment, and they identify the user's OpenAI account.
            default_headers={"OpenAI-Organization": self._openai.omit, "OpenAI-Project": self._openai.omit},
        )
        self._response_formats = ["json_schema", "json_object"]  # those not yet rejected, best first
        # There is no token limit: reasoning counts toward it, and providers disagree on its name.
        self._parameters: dict[str, object] = {"temperature": 0}
        self._has_answered = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.close()

    def request_reply(self, system: str, user: str, schema: dict[str, object], context_length: int) -> str:
        """Return the content of the model's reply, which may be empty.

        Raises:
            RequestRejectedError: If this request is rejected, or it or its reply is too long.
            InputError: If no request can succeed until the user acts.
        """
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        try:
            completion = self._create_completion(messages, schema)
            message, finish_reason = completion.choices[0].message, completion.choices[0].finish_reason
            content, refusal = message.content, message.refusal
        except AttributeError, IndexError, TypeError, json.JSONDecodeError, UnicodeDecodeError:
            raise InputError(
                f"{self.host} did not return a chat completion. Check --base-url, which usually ends in /v1."
            ) from None
        self._has_answered = True
        if refusal or finish_reason in ("content_filter", "sensitive"):
            raise ModerationError
        # A prompt that fills the context may have lost its beginning, which holds the codebook.
        if (getattr(completion.usage, "prompt_tokens", 0) or 0) >= 0.95 * context_length:
            raise RequestRejectedError(f"the prompt filled the --context-length of {context_length:,} tokens")
        if finish_reason == "length":
            raise RequestRejectedError("the reply, with any reasoning, exceeded the server's token limit")
        return content if isinstance(content, str) else ""

    def _create_completion(self, messages: list[dict[str, str]], schema: dict[str, object]) -> Any:
        while True:
            body = dict(self._parameters)
            if self._response_formats:
                name = self._response_formats[0]
                details = {name: {"name": "labels", "strict": True, "schema": schema}}
                body["response_format"] = {"type": name} | (details if name == "json_schema" else {})
            try:
                return self._client.chat.completions.create(
                    model=self._model_name, messages=messages, extra_body=body
                )
            except self._openai.APIStatusError as error:
                self._adapt_or_raise(error.status_code, error.response.text)
            except self._openai.APIConnectionError as error:
                detail = self._format_detail(str(error.__cause__ or error))
                raise InputError(
                    f"No reply from {self.host} ({detail}). Check --base-url and that the server is running, "
                    "or set --proxy."
                ) from None

    def _adapt_or_raise(self, status: int, response_text: str) -> None:
        """Change the parameter that an error response objects to, or raise if there is none."""
        detail = f"HTTP {status}: {self._format_detail(response_text)}"
        if status not in (400, 413, 422):
            default_hint = (
                "Redirects are not followed. Correct --base-url" if status < 400 else "Try again later"
            )
            hint = _STATUS_HINTS.get(status, default_hint).format(variable=self._key_variable)
            raise InputError(f"{self.host} answered {detail}. {hint}.") from None
        if _MODERATION.search(response_text):
            raise ModerationError from None
        if status == 413 or _LENGTH_ERROR.search(response_text):
            raise RequestRejectedError(detail) from None
        if "temperature" in response_text and "temperature" in self._parameters:
            del self._parameters["temperature"]
        elif "enable_thinking" in response_text and "enable_thinking" not in self._parameters:
            self._parameters["enable_thinking"] = False
        elif self._response_formats and (not self._has_answered or _FORMAT_ERROR.search(response_text)):
            del self._response_formats[0]
        else:
            raise RequestRejectedError(detail) from None

    def _format_detail(self, text: str) -> str:
        """Return a server's message as one printable line without the key, which some servers echo."""
        text = text.replace(self._key, "***") if self._key else text
        return "".join(filter(str.isprintable, " ".join(text.split())))[:_MAX_DETAIL_LENGTH]


def _parse_host(url: str, option: str) -> str:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return parts.netloc
    except ValueError:
        pass
    raise InputError(f"{option} is not a URL. Write it in full, as in http://localhost:11434/v1.")


def _read_key(variable: str | None) -> str:
    key = os.environ.get(variable or DEFAULT_KEY_VARIABLE, "").strip()
    if variable and not key:
        # The name is not shown, in case it is the key itself.
        raise InputError(
            "--api-key-env names no environment variable that is set. Pass the name, not the key."
        )
    if not re.fullmatch("[!-~]*", key):
        raise InputError(
            f"The key in {variable or DEFAULT_KEY_VARIABLE} has spaces or is not ASCII. Copy it again."
        )
    return key
