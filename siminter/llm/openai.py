"""Any endpoint that speaks OpenAI's chat completions."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from pydantic import JsonValue, NonNegativeInt, field_validator
from yarl import URL

from siminter.core.errors import Halt, InputError, UnitError
from siminter.core.json import loads
from siminter.core.options import Operational
from siminter.core.progress import log
from siminter.llm.budget import Budget
from siminter.llm.model import Completion, Model, ModelOptions, Request, user
from siminter.llm.prices import Price, Tariff
from siminter.llm.quirks import THINKING_TOKENS, Quirks, Structured, adapted, quirks_for
from siminter.llm.wire import BYTES_PER_TOKEN, Answer, bare_json, decode, encode
from siminter.net.address import Url, Variable, read_key
from siminter.net.endpoint import Endpoint, EndpointOptions, Response
from siminter.net.faults import Fault, Kind, classify
from siminter.store.journal import Usage
from siminter.store.manifest import EndpointState, ModelInfo

FAKE_HEADER = "x-siminter-fake"
LISTING_SECONDS = 30
PROBE_SECONDS = 5  # after which a probe that is still unanswered is explained
REJECTIONS = 10  # in a row, before any reply, show that the study and not one request is at fault
MOST_BYTES_PER_TOKEN = 7  # prose stays well under this, so a prompt that seems to pass it was cut


class OpenAIOptions(ModelOptions, EndpointOptions):
    name: str
    """The model, as the endpoint names it."""
    base_url: Operational[Url]
    """The address before /chat/completions, such as https://api.openai.com/v1."""
    api_key_env: Operational[Variable | None] = None
    """The environment variable that holds the key. Without it, no key is sent."""
    price: Operational[Price | None] = None
    """US dollars for a million tokens; by default, the published price."""
    structured: Structured | None = None
    """How JSON is asked for: by `schema`, as any JSON `object`, or in the `prompt` alone."""
    thinking: NonNegativeInt | None = None
    """Tokens added to every reply's bound, for a model that reasons first."""
    extra: dict[str, JsonValue] | None = None
    """Parameters added to every request, such as reasoning_effort. `null` removes one of ours."""

    @field_validator("extra")
    @classmethod
    def _leaves_the_call_alone(cls, extra: dict[str, JsonValue] | None) -> object:
        if taken := {"model", "messages", "stream", "n", "api_key"} & set(extra or ()):
            raise ValueError(f"cannot set {', '.join(sorted(taken))}")
        return extra


class OpenAIModel(Model):
    Options = OpenAIOptions
    options: OpenAIOptions

    def __init__(
        self,
        label: str,
        options: OpenAIOptions,
        budget: Budget,
        *,
        key: str | None = None,
        quirks: Quirks | None = None,
    ) -> None:
        """`key` and `quirks` are for a server that the program itself has started."""
        super().__init__(label, options, budget)
        if options.api_key_env:
            key = read_key(options.api_key_env, f"models.{label}.api_key_env")
        self._has_key = bool(key)
        self.quirks = quirks or quirks_for(options.base_url, options.name)
        if options.structured:
            self.quirks = replace(self.quirks, structured=options.structured)
        if options.thinking is not None:
            self.quirks = replace(self.quirks, thinking=options.thinking)
        base = URL(options.base_url)
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        self._url = base.with_path(f"{path}/chat/completions", keep_query=True)
        self._listing = base.with_path(f"{path}/models", keep_query=True)
        self.endpoint = self._endpoint(str(base.with_path(path)), key)
        self._confirmed = self._fake = self._answered = False
        self._rejections = 0
        self._tokens_per_byte = 1 / BYTES_PER_TOKEN
        self._share_used = 1.0  # of a reply's bound
        where = f"models.{label}"
        self._tariff = Tariff(where, options.name, options.base_url, options.price, budget)

    def _endpoint(self, address: str, key: str | None) -> Endpoint:
        """Providers count by address, key and model, so entries that share them share limits."""
        same = (address, key, self.options.name)
        endpoint: Endpoint | None = self.budget.endpoints.get(same)
        if endpoint is not None:
            endpoint.options = endpoint.options.joined(self.options)
            return endpoint
        headers = {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        secrets = [key] if key else []
        return Endpoint(
            self.label,
            address,
            self.options,
            self.budget,
            headers=headers,
            secrets=secrets,
            key=same,
        )

    def describe(self) -> ModelInfo:
        return ModelInfo(name=self.options.name, address=self.endpoint.address, fake=self._fake)

    async def identify(self) -> ModelInfo:
        try:
            listing = await self._list_models()
        except Fault as fault:
            raise self._unusable(self.endpoint.explain(fault)) from None
        self._fake = FAKE_HEADER in listing.headers
        # Anything else may only mean that the server has no listing, or that the key may not
        # read it. The probe in `start` finds out.
        with suppress(ValueError, LookupError, TypeError):
            names = [model["id"] for model in loads(listing.body)["data"]]
            self._confirmed = self.options.name in names
        if listing.status == 200:
            self._confirmed |= self._fake
        else:
            # By its words alone: a good key may get a bare 401 from a listing.
            problem = classify(400, {}, listing.body)
            if problem.reason == "bad_key":
                problem = classify(listing.status, {}, listing.body)
                raise self._unusable(self.endpoint.explain(problem))
        return self.describe()

    async def _list_models(self) -> Response:
        seconds = min(LISTING_SECONDS, self.options.timeout)
        for _ in range(3):
            try:
                return await self.endpoint.look(self._listing, seconds)
            except Fault as fault:
                if fault.kind is not Kind.LOST:
                    raise
        return await self.endpoint.look(self._listing, seconds)

    async def start(self) -> None:
        self.price(0, 0, 0)  # looked up now, so that no call waits for it
        if self._confirmed:
            return
        probe = asyncio.create_task(self._ask(Request([user("Say OK.")], 16, 0.0, 0)))
        try:
            await asyncio.wait([probe], timeout=PROBE_SECONDS)
            state = self.endpoint.state()
            if not probe.done():
                if state.refusals:
                    return  # busy, but the address and the key are right
                if state.retries:
                    raise self._unusable(str(state.last_error))
                log.info(f"Waiting for a first reply from the model '{self.label}'.")
            await probe
        except (Halt, UnitError) as error:
            self.budget.check()
            raise self._unusable(str(error)) from None
        finally:
            probe.cancel()
        self._confirmed = True

    def _unusable(self, problem: str) -> InputError:
        if not self._has_key and ("HTTP 401" in problem or "HTTP 403" in problem):
            problem += f" None was sent: name its variable in models.{self.label}.api_key_env."
        return InputError(f"Cannot use the model {problem}")

    async def complete(self, request: Request) -> Completion:
        answer, usage = await self._ask(request)
        text = answer.text
        if request.schema is not None:
            text = bare_json(text)
        elif self.quirks.prefill and text and not text.startswith(request.prefill.rstrip()):
            text = request.prefill + text
        if answer.reasoned and not self.quirks.thinking and self.options.thinking is None:
            self.quirks = replace(self.quirks, thinking=THINKING_TOKENS)
        return Completion(text, answer.finish, usage, answer.seconds)

    async def _ask(self, request: Request) -> tuple[Answer, Usage]:
        """Sent again without whatever a 400 complains of. What then works is kept for all."""
        usual = quirks = self.quirks
        lesson = ""
        while True:
            try:
                answered = await self._send(request, quirks)
                break
            except UnitError as error:
                if error.reason == "truncated":  # all of the bound went on reasoning
                    return Answer("", "length", True, None, 0, 0, 0.0), Usage()
                if error.reason == "malformed":  # the server kept back JSON that did not parse
                    return Answer("", "stop", False, None, 0, 0, 0.0), Usage()
                if error.reason != "bad_request":
                    raise
                lesson = error.message
                better = adapted(quirks, lesson.partition("HTTP ")[2], request.schema is not None)
                if better == quirks:
                    self._rejections += 1
                    if self._rejections >= REJECTIONS and not self._answered:
                        raise self.endpoint.halt(lesson) from None
                    raise
                quirks = better
        self._answered = True
        # One role's schema that the server cannot take must not change how the others are asked.
        if lesson and self.quirks is usual and "invalid schema" not in lesson.lower():
            self.quirks = quirks
            log.info(f"Requests have been adapted after this reply from {lesson}")
        return answered

    async def _send(self, request: Request, quirks: Quirks) -> tuple[Answer, Usage]:
        options, budget = self.options, self.budget
        body = encode(request, options.name, quirks, options.extra or {})
        prompt = int(len(body) * self._tokens_per_byte)
        bound = request.max_tokens + quirks.thinking
        expected = prompt + (bound if quirks.counts_bound else bound * self._share_used)
        worst = (self.price(prompt, 0, bound) or 0.0) if budget.limits.usd else 0.0
        tokens, cost = 0, None
        await budget.reserve(prompt + bound, worst)
        try:
            answer = await self.endpoint.call(
                "POST", self._url, {"data": body}, decode, expected, bound
            )
            read, written = answer.prompt_tokens or prompt, answer.completion_tokens
            tokens, cost = read + written, self.price(read, answer.cached_tokens, written)
        finally:
            budget.settle(prompt + bound, worst, tokens, cost or 0.0)
        self.endpoint.limiter.correct((read + bound if quirks.counts_bound else tokens) - expected)
        if answer.prompt_tokens:
            self._tokens_per_byte += (read / len(body) - self._tokens_per_byte) / 16
        self._share_used += (written / bound - self._share_used) / 16
        self.endpoint.watchdog.longest = max(self.endpoint.watchdog.longest, written)
        if quirks.drops_turns and 2000 < read < len(body) / MOST_BYTES_PER_TOKEN:
            cut = Fault(Kind.REJECTED, "context", f"it read only {read:,} tokens of the prompt")
            raise UnitError("model", cut.reason, self.endpoint.explain(cut))
        return answer, Usage(read, answer.cached_tokens, written, cost)

    def price(self, prompt_tokens: int, cached_tokens: int, completion_tokens: int) -> float | None:
        return self._tariff.cost(prompt_tokens, cached_tokens, completion_tokens)

    def state(self) -> EndpointState | None:
        return self.endpoint.state() if self.endpoint.name == self.label else None

    async def close(self) -> None:
        await self.endpoint.close()
