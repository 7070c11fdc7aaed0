// The list of folders.

import { currentRoute, link } from "../api.js";
import { fill, h } from "../dom.js";

const headings = { training: "Training", search: "Searches", evaluation: "Evaluations" };

export function showFolders(folders) {
  const { page, params } = currentRoute();
  const item = (f) =>
    h("a", { href: link(f.kind, { folder: f.path }), title: f.path, "aria-current": f.path === params.get("folder") && "page" },
      h("span.clipped", null, f.name),
      f.problem && h("span.tag.bad", null, "unreadable"));
  const nav = document.getElementById("folders");
  fill(nav,
    h("a", { href: link("play"), "aria-current": page === "play" && "page" }, "Play"),
    Object.entries(headings).map(([kind, title]) => {
      const some = folders.filter((f) => f.kind === kind);
      return some.length > 0 && [h("h2", null, title), some.map(item)];
    }),
    folders.length === 0 && h("p.quiet", null, "No runs yet. Those in runs/ and evals/ will appear here."));
}
