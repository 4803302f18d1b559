"""A model that needs no key and no server: llama.cpp inside this process."""

import asyncio
import re
import secrets
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock
from pydantic import Field, JsonValue, PositiveInt, model_validator

from siminter.core.errors import InputError
from siminter.core.json import dumps
from siminter.core.options import Operational, StudyPath
from siminter.core.progress import log
from siminter.data.files import cache_folder
from siminter.llm.budget import Budget
from siminter.llm.model import Completion, Model, ModelOptions, Request
from siminter.llm.openai import OpenAIModel, OpenAIOptions
from siminter.llm.prices import Price
from siminter.llm.quirks import Quirks
from siminter.store.manifest import EndpointState, ModelInfo

DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# The checkpoints that are converted here, and to what.
CONVERTED = {
    DEFAULT: "Q4_0",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "Q8_0",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "Q8_0",
}
PREFIX_CACHE_MIB = 2048  # for prompts that no slot holds at the moment
CALL_SECONDS = 1800

_WHOLE_SENTENCES = re.compile(r".*[.!?][\"”)]?(?=\s|$)", re.DOTALL)
_WHOLE_CLAUSES = re.compile(r".*[\w\"”)](?=[,;] | - )", re.DOTALL)
_LEAD_IN = re.compile(r"\bbut (?:based on|from what|given|judging|since|if)\b[^,;.!?]*$")


class EmbeddedOptions(ModelOptions):
    name: str = DEFAULT
    """A SmolLM2 Instruct model on the Hugging Face hub or, with `file`, any repository there."""
    file: str | None = Field(None, pattern=r"\.gguf$")
    """A GGUF file in that repository."""
    path: StudyPath | None = None
    """A GGUF file on this machine, instead of `name`."""
    questions: Literal["together", "singly"] = "singly"
    """Whether a judge asks its questions in one call (strong models) or one at a time."""
    threads: Operational[PositiveInt | None] = None
    """By default, one for each physical core. Use fewer beside other heavy work."""
    context: Operational[int] = Field(2048, ge=256)
    """The most tokens of one prompt and its reply."""
    slots: Operational[int] = Field(2, ge=1, le=64)
    """Calls that are computed in one batch."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.path and (self.file or self.name != DEFAULT):
            raise ValueError("give either `path`, or `name` and `file`")
        if not (self.path or self.file or self.name in CONVERTED):
            known = ", ".join(CONVERTED)
            raise ValueError(f"name a GGUF `file` in that repository, or choose from {known}")
        return self


class EmbeddedModel(Model):
    """llama.cpp's server on a loopback port, called like any other endpoint."""

    Options = EmbeddedOptions
    options: EmbeddedOptions

    def __init__(self, label: str, options: EmbeddedOptions, budget: Budget) -> None:
        super().__init__(label, options, budget)
        self._key = secrets.token_urlsafe()  # the port is open to any page in the user's browser
        self._server: Any = None
        self._clients: dict[tuple[str, bool], OpenAIModel] = {}

    def describe(self) -> ModelInfo:
        options = self.options
        name = options.path.name if options.path else options.file or options.name
        return ModelInfo(name=name, small=options.questions == "singly" or name in CONVERTED)

    async def start(self) -> None:
        if self._server is None:
            # Not on a thread: nothing else runs yet, and Ctrl-C must be able to stop a download.
            self._server = self._serve(self.options.path or self._fetch())

    async def complete(self, request: Request) -> Completion:
        if grammar := _bare_answer(request.schema):
            reply = await self._client(grammar).complete(replace(request, schema=None))
            return reply._replace(text=dumps({"answer": reply.text.strip()}).decode())
        # A role that fixes the first words wants one line of chat.
        reply = await self._client(one_line=bool(request.prefill)).complete(request)
        # A small model cannot be told to be brief, so the bound does it.
        cut = request.prefill and reply.finish == "length"
        if cut and (whole := shortened(reply.text, request.prefill)):
            return reply._replace(text=whole, finish="stop")
        return reply

    def state(self) -> EndpointState | None:
        return self._client().state() if self._server else None

    async def close(self) -> None:
        await asyncio.gather(*(client.close() for client in self._clients.values()))
        self._clients.clear()
        self._server = None  # its destructor stops the threads and frees the weights

    def _client(self, grammar: str = "", one_line: bool = False) -> OpenAIModel:
        """One for each set of llama.cpp's own parameters. They share a connection and a queue."""
        if (grammar, one_line) not in self._clients:
            extra: dict[str, JsonValue] = {"grammar": grammar or None}
            if one_line:
                extra |= {"stop": ["\n"], "repeat_penalty": 1.1}
            options = OpenAIOptions(
                name=self.describe().name,
                base_url=f"{self._server.listening_address}/v1",
                concurrency=self.options.slots,
                timeout=CALL_SECONDS,
                price=Price(input=0, output=0),
                extra=extra,
            )
            quirks = Quirks(prefill=True, obeys_schema=True)
            client = OpenAIModel(self.label, options, self.budget, key=self._key, quirks=quirks)
            self._clients[grammar, one_line] = client
        return self._clients[grammar, one_line]

    def _fetch(self) -> Path:
        name, file = self.options.name, self.options.file
        if file:
            return self._download(file)
        from siminter.llm.convert import FILES, convert

        folder = cache_folder().with_name("models")
        target = folder / f"{name.rpartition('/')[2]}-{CONVERTED[name]}.gguf"
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                source = [self._download(file) for file in FILES][-1].parent
                log.info(f"Converting it, once, to {target}")
                partial = target.with_suffix(".partial")
                convert(source, partial, CONVERTED[name])
                partial.replace(target)
        return target

    def _download(self, file: str) -> Path:
        from huggingface_hub import hf_hub_download

        name = self.options.name
        if not file.endswith(".json"):
            log.info(f"Fetching {name} from the Hugging Face hub, unless it is in the cache")
        try:
            return Path(hf_hub_download(name, file))
        except Exception as error:  # the hub's errors share no base with its HTTP library's
            raise InputError(
                f"models.{self.label}: cannot download {file} of {name}:"
                f" {str(error).splitlines()[0]} Check the name and the connection, or give a GGUF"
                " file on this machine as `path`."
            ) from None

    def _serve(self, path: Path) -> Any:
        import xllamacpp

        options = self.options
        log.info(f"Loading {path.name}")
        params = xllamacpp.CommonParams()
        params.model.path = str(path)
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [self._key]
        params.n_parallel, params.n_ctx = options.slots, options.slots * options.context
        params.cache_ram_mib = PREFIX_CACHE_MIB
        params.verbosity, params.ui, params.warmup = 0, False, False
        if options.threads:
            params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options.threads
        try:
            return xllamacpp.Server(params)
        except RuntimeError:
            raise InputError(
                f"models.{self.label}: llama.cpp cannot load {path}. Check that it is a whole GGUF"
                " chat model, and that it fits in memory with this `context` and `slots`."
            ) from None


def shortened(text: str, prefill: str) -> str:
    """Cut-off text up to its last whole sentence, or else clause, beyond the prefill.

    Not up to "but based on that", which would lose the very verdict that it leads to.
    """
    for part, end in ((_WHOLE_SENTENCES, ""), (_WHOLE_CLAUSES, ".")):
        whole = part.match(text)
        if whole and whole.end() > len(prefill) and not _LEAD_IN.search(whole[0]):
            return whole[0] + end
    return ""


def _bare_answer(schema: Mapping[str, Any] | None) -> str:
    """For `{"answer": a label or a few words}`, a grammar of the words alone.

    The JSON around them would take most of the time, and the examples show none.
    """
    properties = schema.get("properties", {}) if schema else {}
    answer = properties["answer"] if properties.keys() == {"answer"} else {}
    if answer.get("type") != "string":
        return ""
    if "enum" in answer:
        return "root ::= " + " | ".join(dumps(label).decode() for label in answer["enum"])
    if answer.keys() == {"type", "title", "maxLength"}:
        return f"root ::= [^\\n]{{1,{answer['maxLength']}}}"
    return ""
