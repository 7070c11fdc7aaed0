// Talks to the server, and keeps the page's state in its address.

const encode = (params) =>
  new URLSearchParams(
    Object.entries(params).flatMap(([name, value]) => [value].flat().filter((v) => v != null && v !== "").map((v) => [name, v])),
  );

export async function get(path, params = {}) {
  const reply = await fetch(`api/${path}?${encode(params)}`).catch(() => {
    throw new Error("canvas view is not answering. Has it stopped?");
  });
  if (reply.ok) return reply.json();
  throw new Error(reply.headers.get("Content-Type") === "application/json" ? (await reply.json()).detail : await reply.text());
}

/** Makes a loader that ignores each reply but the newest request's. */
export function latest(show, fail) {
  let newest;
  return async (path, params) => {
    const request = (newest = get(path, params));
    try {
      const reply = await request;
      if (request === newest) show(reply);
    } catch (error) {
      if (request === newest) fail(error);
    }
  };
}

export const link = (page, params = {}) => `#/${page}?${encode(params)}`;

export function currentRoute() {
  const [page, query] = location.hash.slice(2).split("?");
  return { page, params: new URLSearchParams(query) };
}

/** Records a choice in the address without leaving the page, so that Back and Reload return to it. */
export function remember(changes) {
  const { page, params } = currentRoute();
  const kept = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
  history.replaceState(null, "", link(page, { ...kept, ...changes }));
}
