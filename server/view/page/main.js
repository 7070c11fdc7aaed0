// Shows the page that the address names, and tells it when a folder changes.
//
// A page is an async function of {params, folder, app}. It returns its title and content and,
// if it needs them, refresh(), which hears of changes on disk, and close().

import { currentRoute, get, link } from "./api.js";
import { fill, h } from "./dom.js";
import { episodePage } from "./pages/episode.js";
import { evaluationPage } from "./pages/evaluation.js";
import { playPage } from "./pages/play.js";
import { searchPage } from "./pages/search.js";
import { trainingPage } from "./pages/training.js";
import { failure, heading } from "./parts/common.js";
import { showFolders } from "./parts/sidebar.js";
import { describeOperators } from "./parts/workflow.js";

const pages = { training: trainingPage, search: searchPage, evaluation: evaluationPage, episode: episodePage, play: playPage };
const pollMilliseconds = 1500;

const main = document.getElementById("main");
const app = { folders: [], site: null };
let shown = null;
let visits = 0;

async function open() {
  if (!pages[currentRoute().page]) {
    const first = app.folders.find((f) => !f.problem) ?? app.folders[0];
    history.replaceState(null, "", first ? link(first.kind, { folder: first.path }) : link("play"));
  }
  const { page, params } = currentRoute();
  const folder = app.folders.find((f) => f.path === params.get("folder"));
  try {
    if (!folder && page !== "play") throw new Error(`No folder named “${params.get("folder")}” is on view.`);
    return await pages[page]({ params, folder, app });
  } catch (error) {
    const title = folder?.name ?? "Not found";
    return { title, content: [heading(title), failure(error)], refresh: show };
  }
}

async function show() {
  const visit = ++visits;
  const next = await open();
  if (visit !== visits) return next.close?.();
  shown?.close?.();
  shown = next;
  document.title = `${next.title} · canvas`;
  showFolders(app.folders);
  fill(main, next.content);
  for (const current of document.querySelectorAll("nav [aria-current]")) { // on a narrow screen, these lists scroll
    const left = (element) => element.getBoundingClientRect().left;
    current.parentElement.scrollLeft += left(current) - left(current.parentElement) - 24;
  }
}

async function poll() {
  try {
    const [folders, site] = await Promise.all([get("folders"), app.site ?? get("site")]);
    const changed = JSON.stringify(folders) !== JSON.stringify(app.folders);
    Object.assign(app, { folders, site });
    describeOperators(site.operators);
    fill(document.getElementById("offline"));
    if (!shown) await show();
    else if (changed) {
      showFolders(folders);
      await shown.refresh?.();
    }
  } catch (error) {
    fill(document.getElementById("offline"), h("span", null, error.message));
  }
  setTimeout(poll, pollMilliseconds);
}

addEventListener("hashchange", async () => {
  await show();
  if (!main.contains(document.activeElement)) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
});
document.getElementById("skip").addEventListener("click", () => main.focus());
poll();
