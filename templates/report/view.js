// The reader's choices. The page's address holds a copy, and so restores them.

let choices = new URLSearchParams();

/** The choice of this name, or "" for the default. */
const chosen = (name) => choices.get(name) ?? "";

/** A bare #name stands for `at`, the section to go to. */
function readAddress() {
  const fragment = location.hash.slice(1);
  choices = new URLSearchParams(fragment.includes("=") ? fragment : `at=${fragment}`);
}

/** Only a move to a section is a step for the Back button. */
function remember(changes) {
  for (const [name, value] of Object.entries({ at: "", ...changes })) {
    if (value) choices.set(name, value);
    else choices.delete(name);
  }
  const address = new URL(location.href);
  address.hash = choices.toString();
  try {
    history[changes.at ? "pushState" : "replaceState"](null, "", address);
  } catch (error) {
    // A browser may refuse this within a frame, or when it comes too often.
    if (error.name !== "SecurityError") throw error;
  }
}
