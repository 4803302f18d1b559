"""A loopback server for each protocol. Each answers with all that the user has told it so far."""

import asyncio
import json
from base64 import b64decode, b64encode
from collections import defaultdict
from contextlib import asynccontextmanager

from aiohttp import web


class Bot:
    """Some messages make it misbehave."""

    def __init__(self):
        self.sessions = defaultdict(list)
        self.received = []
        self.requests = []
        self.configured = None
        self.down = lambda: False
        self.closing = asyncio.Event()

    async def answer(self, request, heard):
        text = heard[-1]
        self.received.append(text)
        self.requests.append(request)
        await asyncio.sleep(0)
        if text == "error page" or self.down():
            raise web.HTTPInternalServerError(text=f"<h1>Oops</h1> {dict(request.headers)}")
        if text in ("no body", "not json"):
            raise web.HTTPOk(text="" if text == "no body" else "<html>Sign in</html>")
        if text == "hang":
            await self.closing.wait()
        if text == "drop" and self.received.count(text) == 1:
            request.transport.abort()
        return {"empty": "", "long": "x" * 30_000, "huge": "x" * 3_000_000}.get(
            text, "|".join(heard)
        )

    async def remember(self, request, session, text):
        self.sessions[session].append(text)
        return await self.answer(request, list(self.sessions[session]))

    async def openai(self, request):
        messages = (await request.json())["messages"]
        text = await self.answer(request, [m["content"] for m in messages if m["role"] == "user"])
        return {"choices": [{"message": {"role": "assistant", "content": text}}]}

    async def ievalm(self, request):
        body = await request.json()
        heard = json.loads(b64decode(request.cookies.get("session", "W10=")))
        assert body["context"][::2] == heard and len(body["context"]) % 2 == 0
        heard.append(body["message"])
        response = web.json_response({"response": await self.answer(request, heard)})
        response.set_cookie("session", b64encode(json.dumps(heard).encode()).decode())
        return response

    async def recwizard(self, request):
        assert (request.query["model_name"], request.query["mode"]) == ("Unicrs", "info")
        lines = request.query["query"].split("<sep>")
        assert all(line.startswith(("User: ", "System: ")[n % 2]) for n, line in enumerate(lines))
        text = await self.answer(request, [line.removeprefix("User: ") for line in lines[::2]])
        return {"response": {"output": f"System: {text}", "links": {}}}

    async def rasa(self, request):
        body = await request.json()
        text = await self.remember(request, body["sender"], body["message"])
        parts = [{"text": text}, {"image": "poster.png"}] if text else []
        return [{"recipient_id": body["sender"], **part} for part in parts]

    async def moviebot(self, request):
        body = await request.json()
        session, said = body["sender"]["id"], body["message"]["text"]
        text = await self.remember(request, session, said)
        intent = "bye" if said == "bye" else "elicit"
        return {"recipient": session, "message": {"text": text, "intent": intent}}

    async def configure(self, request):
        self.configured = await request.json()
        return web.json_response({"message": "Configured"}, status=201)

    async def simlab(self, request):
        body = await request.json()
        assert self.configured["id"] == body["agent_id"]
        text = await self.remember(request, body["user_id"], body["message"])
        assert body["context"][1::2] == self.sessions[body["user_id"]]
        return {"message": text, "dialogue_acts": [{"intent": "EXIT"}] * (body["message"] == "bye")}

    async def http(self, request):
        said = (await request.json())["input"]["text"]
        return {"output": [{"text": await self.remember(request, request.match_info["id"], said)}]}


GENERIC = {"request": {"input": {"text": "$message"}}, "reply": {"text": "output.0.text"}}
# The server's route, and the study's settings with the address left open.
PROTOCOLS = {
    "openai": ("POST /v1/chat/completions", {"base_url": "/v1"}),
    "ievalm": ("POST /", {"url": ""}),
    "recwizard": ("GET /predict", {"url": "/"}),
    "rasa": ("POST /webhooks/rest/webhook", {"url": ""}),
    "moviebot": ("POST /", {"url": ""}),
    "simlab": ("POST /receive_utterance", {"url": ""}),
    "http": ("POST /chat/{id}", {"url": "/chat/$session", **GENERIC}),
}


@asynccontextmanager
async def serving(protocol, handler=None):
    """Yields the bot and its entry for a study. `handler` answers in the bot's place."""
    bot, (route, settings) = Bot(), PROTOCOLS[protocol]

    async def handle(request):
        answer = await (handler or getattr(bot, protocol))(request)
        return answer if isinstance(answer, web.Response) else web.json_response(answer)

    async def alive(request):
        return web.Response(text="Running.")

    async def load(request):
        return web.json_response(
            "success" if request.query["model_name"] == "Unicrs" else "failure"
        )

    app = web.Application()
    app.router.add_route(*route.split(), handle)
    app.add_routes([web.get(page, alive) for page in ("/", "/webhooks/rest/")])
    app.add_routes([web.post("/configure", bot.configure), web.get("/loadmodel", load)])
    bot.runner = web.AppRunner(app, access_log=None)
    await bot.runner.setup()
    await web.TCPSite(bot.runner, "127.0.0.1", 0, backlog=1024).start()
    base = f"http://127.0.0.1:{bot.runner.addresses[0][1]}"
    spec = {name: base + value if "url" in name else value for name, value in settings.items()}
    try:
        yield bot, {"type": protocol, **spec}
    finally:
        bot.closing.set()
        if bot.runner.server:
            await bot.runner.cleanup()
