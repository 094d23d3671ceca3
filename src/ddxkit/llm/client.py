"""Ask many questions at once, and accept only answers that pass the caller's check."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel

from ddxkit.errors import InputError
from ddxkit.llm.cache import AnswerCache, default_cache_path, request_key

T = TypeVar("T", bound=BaseModel)
ATTEMPTS_AT_A_VALID_ANSWER = 2
# A small model may loop until it meets the limit, so the high one is only for a model that is seen to reason first.
ANSWER_TOKENS, REASONING_TOKENS = 1024, 16_384
_ANSWER_SECONDS = 300
_OPTIONAL_PARAMETERS = ("temperature", "response_format", "max_completion_tokens")
_THINKING = re.compile(r"\A(?:.*</think>|\s*<think>.*)", re.DOTALL)


@dataclass(frozen=True)
class Request(Generic[T]):
    """`read` turns the answer's text into its value, or raises ValueError: servers may ignore the `schema`."""

    instructions: str
    prompt: str
    schema: Mapping[str, object]
    read: Callable[[str], T]


def object_schema(**properties: Mapping[str, object]) -> dict[str, object]:
    """A JSON schema as strict servers want it: every property required, and no others."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


@dataclass(frozen=True)
class Failure:
    """Why one request has no answer. It is never cached, and never quotes the prompt or the server."""

    reason: str


class LlmClient:
    """There is no default server: text goes only to `base_url`, or to DDX_LLM_BASE_URL.

    The openai library retries 408, 409, 429, 5xx and lost connections, and honours Retry-After.
    """

    def __init__(
        self, model: str, base_url: str | None = None, *, concurrency: int | None = None, retries: int = 4
    ) -> None:
        if not model:
            raise InputError("name the model, as in llm:llama3.2")
        self.model = model
        self._base_url, self._server = _checked_url(base_url or os.environ.get("DDX_LLM_BASE_URL"), model)
        self._concurrency = concurrency or _concurrency_from_environment()
        self._cache = AnswerCache(default_cache_path())
        self._refused: set[str] = set()
        self._tokens = ANSWER_TOKENS
        # A key that was issued by OpenAI goes to no one else.
        is_openai = self._server == "https://api.openai.com"
        key = os.environ.get("DDX_LLM_API_KEY") or (os.environ.get("OPENAI_API_KEY") if is_openai else None)
        self._openai = openai.OpenAI(
            base_url=self._base_url,
            api_key=key or "none",
            max_retries=retries,
            timeout=openai.Timeout(_ANSWER_SECONDS, connect=5),
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # A redirect would send the text elsewhere.
        )

    def ask(self, requests: Sequence[Request[T]]) -> list[T | Failure]:
        """One result a request, in order. A fault that would fail them all raises InputError."""
        keys = [request_key([self._base_url, self.model, r.instructions, r.prompt, r.schema]) for r in requests]
        stopped = Event()

        def answer(key: str, request: Request[T]) -> T | Failure:
            try:
                return Failure("the run was stopped") if stopped.is_set() else self._answer(key, request)
            except InputError:
                stopped.set()
                raise

        # Leaving the pool waits for the requests under way, so that their answers reach the cache.
        with ThreadPoolExecutor(self._concurrency) as pool:
            try:
                distinct = dict(zip(keys, requests, strict=True))
                results = dict(zip(distinct, pool.map(answer, distinct, distinct.values()), strict=True))
            finally:
                stopped.set()
        return [results[key] for key in keys]

    def _answer(self, key: str, request: Request[T]) -> T | Failure:
        if (cached := self._cache.get(key)) is not None:
            with suppress(ValueError):
                return request.read(cached)
        messages = [{"role": "system", "content": request.instructions}, {"role": "user", "content": request.prompt}]
        for _ in range(ATTEMPTS_AT_A_VALID_ANSWER):
            text = self._complete(messages, request.schema)
            if isinstance(text, Failure):
                return text
            try:
                value = request.read(text)
            except ValueError:
                correction = "That was not a valid answer. Reply with only the JSON that was asked for."
                messages += [{"role": "assistant", "content": text[:2000]}, {"role": "user", "content": correction}]
            else:
                self._cache.put(key, value.model_dump_json())  # Not the text, which may repeat the prompt.
                return value
        return Failure(f"{self.model} gave no valid answer in {ATTEMPTS_AT_A_VALID_ANSWER} attempts")

    def _complete(self, messages: Any, schema: Mapping[str, object]) -> str | Failure:
        shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
        wanted = zip(_OPTIONAL_PARAMETERS, (0, shape, self._tokens), strict=True)
        options: dict[str, Any] = {name: value for name, value in wanted if name not in self._refused}
        try:
            reply = self._openai.chat.completions.create(model=self.model, messages=messages, **options)
            text = _THINKING.sub("", reply.choices[0].message.content or "").strip()
            was_cut = reply.choices[0].finish_reason == "length"
        except openai.APIStatusError as error:
            # Reasoning models refuse a temperature, and some servers a schema.
            refused = {name for name in options if name in error.response.text}
            if not refused or error.status_code not in (400, 422):
                return self._failure(error)
            self._refused |= refused
            return self._complete(messages, schema)
        except openai.APIConnectionError as error:
            fault = "did not answer in time" if isinstance(error, openai.APITimeoutError) else "cannot be reached"
            raise InputError(f"the LLM server {self._base_url} {fault}; answers so far are kept for a rerun") from None
        except (AttributeError, IndexError, TypeError, ValueError):
            return Failure(f"{self._server} did not answer with a chat completion")
        if was_cut and not text and options.get("max_completion_tokens") == ANSWER_TOKENS:
            self._tokens = REASONING_TOKENS
            return self._complete(messages, schema)
        return text

    def _failure(self, error: openai.APIStatusError) -> Failure:
        status = error.status_code
        if status in (401, 403):
            raise InputError(f"{self._server} refused the key (HTTP {status}): set DDX_LLM_API_KEY") from None
        if status in (404, 405) or status < 400:
            raise InputError(
                f"{self._base_url} does not serve '{self.model}' (HTTP {status}): check the model's name, "
                "and the URL, which usually ends in /v1"
            ) from None
        if status in (402, 429):
            raise InputError(
                f"{self._server} is over its rate limit or quota (HTTP {status}): rerun later, or lower "
                "DDX_LLM_CONCURRENCY; answers so far are kept"
            ) from None
        if status in (502, 503):
            raise InputError(f"{self._server} stays unavailable (HTTP {status}); answers so far are kept") from None
        return Failure(f"{self._server} answered HTTP {status}")


def _checked_url(base_url: str | None, model: str) -> tuple[str, str]:
    """The URL, and its scheme and host."""
    if not base_url:
        raise InputError(
            f"llm:{model} needs the server that text is sent to: pass --base-url or set DDX_LLM_BASE_URL, "
            "such as http://localhost:11434/v1 for Ollama or https://api.openai.com/v1"
        )
    with suppress(ValueError):
        parts = urlsplit(base_url)
        is_plain = not (parts.username or parts.password or parts.query) and base_url.isprintable()
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            return base_url.rstrip("/"), f"{parts.scheme}://{parts.netloc}"
    raise InputError("the base URL must be like http://localhost:11434/v1, with any key in DDX_LLM_API_KEY")


def _concurrency_from_environment() -> int:
    text = os.environ.get("DDX_LLM_CONCURRENCY", "4")
    if not (text.isdecimal() and 1 <= int(text) <= 256):
        raise InputError("DDX_LLM_CONCURRENCY must be a number from 1 to 256")
    return int(text)
