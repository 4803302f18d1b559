const RETRY_MS = 1000;

// A list that moved between the press and the release would swallow the click.
let pressed = false;
addEventListener("pointerdown", (event) => (pressed = Boolean(event.target.closest("main a"))));
for (const end of ["pointerup", "pointercancel", "dragend"]) {
  addEventListener(end, () => setTimeout(() => (pressed = false)));
}

/**
 * Follow one view, reconnecting until the returned function is called. The server sends no update
 * until the last is drawn, and a hidden tab draws nothing.
 */
export function follow(view, params, onMessage, onConnection) {
  const url = new URL(`live/${view}?${new URLSearchParams(params)}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  let socket;
  let stopped = false;

  function connect() {
    if (stopped) return;
    const mine = (socket = new WebSocket(url));
    mine.onopen = () => onConnection(true);
    mine.onclose = () => {
      if (stopped) return;
      onConnection(false);
      setTimeout(connect, RETRY_MS);
    };
    mine.onmessage = ({ data }) =>
      requestAnimationFrame(function draw() {
        if (stopped) return;
        if (pressed) return requestAnimationFrame(draw);
        onMessage(JSON.parse(data));
        if (mine.readyState === WebSocket.OPEN) mine.send("more");
      });
  }

  connect();
  return () => {
    stopped = true;
    socket.close();
  };
}
