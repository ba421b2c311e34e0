// Notices when a page that draws itself again, as some do when a toast expires, has put back a field's old value before the form is sent.
/* exported noteUnsentFill, forgetSentFills, requireFillsKept */

const MAX_UNSENT_FILLS = 50;

/** @type {{watch: Watch, lostIn: () => Element | undefined}[]} */
let unsentFills = [];

/** @param {Watch} watch @param {Element} field @param {(field: any) => string} read @param {string} wanted */
function noteUnsentFill(watch, field, read, wanted) {
  const [name, before] = [nameOf(field), read(field)];
  if (before === wanted) return;
  const lostIn = () => {
    const replacement = field.isConnected ? undefined : replacementOf(field, name);
    return replacement && read(replacement) === before ? replacement : undefined;
  };
  unsentFills = [...unsentFills.slice(1 - MAX_UNSENT_FILLS), {watch, lostIn}];
}

/** Call this as an action ends. A form that it has sent or reset may be blank by right. @param {Watch | undefined} watch @param {boolean} hasSent */
function forgetSentFills(watch, hasSent) {
  const isFill = unsentFills.at(-1)?.watch === watch; // its own field's loss is in its verdict
  unsentFills = unsentFills.filter(fill => isFill && fill.watch !== watch || !fill.lostIn() && (isFill || !hasSent));
}

/** Fails once for the fields that have lost their value. */
function requireFillsKept() {
  const lost = unsentFills.flatMap(fill => fill.lostIn() ?? []);
  if (!lost.length) return;
  unsentFills = unsentFills.filter(fill => !fill.lostIn());
  throw new Obstacle(`the page has redrawn ${[...new Set(lost)].map(describe).join(' and ')} without what was filled in, so nothing was clicked. Fill again, or repeat the click to go on without it`);
}
