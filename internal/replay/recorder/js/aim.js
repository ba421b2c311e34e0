// What a snapshot calls the element that the person has used.
/* exported aimAt, outlineOf */

/**
 * @typedef {object} Aim
 * @property {string} role
 * @property {string} name
 * @property {number} nth among this document's namesakes, from 1; 0 for the only one
 * @property {Outline} outline
 *
 * @typedef {object} Outline What the worker needs to count namesakes across frames.
 * @property {string} frame this one's place in the page, such as "/0/2"
 * @property {string[]} marks in reading order: "" for a namesake, or a child frame's place
 */

/** @returns {WireLine[]} in reading order */
function snapshotLines() {
  /** @type {(line: WireLine) => WireLine[]} */
  const flatten = line => [line, ...(line.children ?? []).flatMap(flatten)];
  return flatten(wireTree(document, false));
}

/** @type {(line: WireLine, role: string, name: string) => boolean} */
const isCalled = (line, role, name) => (line.role ?? 'text') === role && (line.name ?? '') === name;

/** @type {(line: WireLine) => boolean} A click on the middle of such a line might press something else. */
const surroundsControls = line => (line.children ?? []).some(child => child.control || surroundsControls(child));

/**
 * @param {Element} element
 * @returns {Aim | undefined} nothing if no line stands for it
 */
function aimAt(element) {
  const lines = snapshotLines();
  const line = lineFor(element, lines);
  if (!line) return undefined;
  const {role = 'text', name = ''} = line;
  const namesakes = lines.filter(other => isCalled(other, role, name));
  return {role, name, nth: namesakes.length > 1 ? namesakes.indexOf(line) + 1 : 0, outline: outlineOf(role, name, lines)};
}

/**
 * @param {Element} element
 * @param {WireLine[]} lines
 */
function lineFor(element, lines) {
  const byNode = Map.groupBy(lines, line => nodeOf(line.id));
  /** @type {WireLine[]} innermost first */
  const around = [];
  for (let at = /** @type {Element | null} */ (element); at && !matchesSelector(at, 'body, html'); at = parentOf(at)) {
    const control = controlOf(at);
    const texts = renderedChildren(at).filter(isText);
    around.push(...[...(control ? [control] : []), at, ...texts].flatMap(node => byNode.get(node) ?? []));
  }
  const line = around.find(line => line.control && (line.name || line === around[0])) ?? around[0];
  if (line && line !== around[0] && surroundsControls(line)) return around[0];
  return line && (line.control || !surroundsControls(line)) ? line : undefined;
}

/**
 * @param {string} role
 * @param {string} name
 * @returns {Outline}
 */
function outlineOf(role, name, lines = snapshotLines()) {
  const marks = lines.flatMap(line => {
    const node = nodeOf(line.id);
    const inner = node instanceof HTMLIFrameElement && node.contentWindow;
    return [...(isCalled(line, role, name) ? [''] : []), ...(inner ? [placeOfFrame(inner)] : [])];
  });
  return {frame: placeOfFrame(window), marks};
}

/**
 * @param {Window} frame
 * @returns {string}
 */
function placeOfFrame(frame) {
  const {parent} = frame;
  if (parent === frame) return '';
  return `${placeOfFrame(parent)}/${Array.from({length: parent.length}, (_, i) => parent[i]).indexOf(frame)}`;
}
