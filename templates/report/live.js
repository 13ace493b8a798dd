// Keeps a served page up to date.

const POLL_MS = 5000;
/** The reader is told of a silent server long before the request is given up. */
const PATIENCE_MS = 5000;
const TIMEOUT_MS = 120000;

/** The text node and offset at which the `place`th character of `root` stands. */
function pointAt(root, place) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && place > walker.currentNode.length) place -= walker.currentNode.length;
  return [walker.currentNode, place];
}

/** Selects the same words again after `redraw`, as near as can be to where they stood. */
function keepingSelection(redraw) {
  const selection = getSelection();
  const selected = selection.rangeCount > 0 ? selection.getRangeAt(0) : null;
  const text = selected?.toString();
  const parts = [byId("top"), ...document.querySelectorAll("section"), byId("sections")];
  const root = text && parts.find((part) => part.contains(selected.commonAncestorContainer));
  if (!root) return redraw();
  const before = document.createRange();
  before.setStart(root, 0);
  before.setEnd(selected.startContainer, selected.startOffset);
  const place = before.toString().length;
  redraw();
  const all = root.textContent;
  const [start] = [all.lastIndexOf(text, place), all.indexOf(text, place)]
    .filter((found) => found >= 0)
    .sort((a, b) => Math.abs(a - place) - Math.abs(b - place));
  if (start === undefined) selection.removeAllRanges();
  else selection.setBaseAndExtent(...pointAt(root, start), ...pointAt(root, start + text.length));
}

/** The navigation bar holds this, so it is always in sight. */
function showConnection(problem) {
  byId("connection").className = problem ? "badge failed" : "badge running";
  fill(byId("connection"), problem ? `not live: ${problem.trim()}` : "live");
}

/** Why newer data could not be had, or nothing. */
async function poll(page) {
  const response = await fetch(`data${location.search}`, {
    headers: { "If-None-Match": page.data.stamp },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.status >= 400) return (await response.text()) || response.statusText;
  if (response.status === 200) {
    const data = await response.json();
    keepingSelection(() => page.draw(data));
  }
  return null;
}

async function follow(page) {
  const silence = "the server does not answer";
  showConnection(null);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (document.hidden) continue;
    const waiting = setTimeout(() => showConnection(silence), PATIENCE_MS);
    showConnection(await poll(page).catch(() => silence));
    clearTimeout(waiting);
  }
}
