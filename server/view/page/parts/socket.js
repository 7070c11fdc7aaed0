// A connection to the environment, by the protocol that trainers use.

/** ask(type, data) resolves to the reply's data. Replies come in order, one for each message. */
export function connect() {
  const socket = new WebSocket(`${location.protocol.replace("http", "ws")}//${location.host}/ws`);
  const waiting = [];
  const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
  let closed = null;

  socket.addEventListener("message", (event) => {
    const { type, data } = JSON.parse(event.data);
    const asker = waiting.shift();
    if (type === "error") asker?.reject(new Error(data.message));
    else asker?.resolve(data);
  });
  socket.addEventListener("close", ({ reason }) => {
    closed = new Error(`The connection has closed${reason && ` (${reason})`}. Start again.`);
    for (const asker of waiting.splice(0)) asker.reject(closed);
  });

  return {
    close: () => opened.then(() => socket.close()), // closing sooner is reported as a failure
    ask: (type, data) => new Promise((resolve, reject) => {
      if (closed) return reject(closed);
      waiting.push({ resolve, reject });
      opened.then(() => socket.send(JSON.stringify({ type, data })));
    }),
  };
}
