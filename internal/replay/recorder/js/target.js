// Identifies the element that the user acted on by its role and name in a snapshot.
/* exported recordedTargetOf, outlineOf */

/**
 * @typedef {object} RecordedTarget
 * @property {string} role
 * @property {string} name
 * @property {number} nth 1-based index among this document's elements with the same role and name; 0 if unique
 * @property {Outline} outline
 *
 * @typedef {object} Outline What the worker needs to count matching elements across frames.
 * @property {string} frame this frame's path in the frame tree, such as "/0/2"
 * @property {string[]} marks in reading order: "" for a matching element, or a child frame's path
 */

/** @returns {WireLine[]} in reading order */
function snapshotLines() {
  /** @type {(line: WireLine) => WireLine[]} */
  const flatten = line => [line, ...(line.children ?? []).flatMap(flatten)];
  return flatten(wireTree(document, false));
}

/** @type {(line: WireLine, role: string, name: string) => boolean} */
const hasRoleAndName = (line, role, name) => (line.role ?? 'text') === role && (line.name ?? '') === name;

/** @type {(line: WireLine) => boolean} A click on the centre of such a line might hit one of the controls. */
const surroundsControls = line => (line.children ?? []).some(child => child.control || surroundsControls(child));

/**
 * @param {Element} element
 * @returns {RecordedTarget | undefined} undefined if the snapshot has no line for the element
 */
function recordedTargetOf(element) {
  const lines = snapshotLines();
  const line = lineFor(element, lines);
  if (!line) return undefined;
  const {role = 'text', name = ''} = line;
  const matches = lines.filter(other => hasRoleAndName(other, role, name));
  return {role, name, nth: matches.length > 1 ? matches.indexOf(line) + 1 : 0, outline: outlineOf(role, name, lines)};
}

/** @param {Element} element @param {WireLine[]} lines */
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

/** @param {string} role @param {string} name @returns {Outline} */
function outlineOf(role, name, lines = snapshotLines()) {
  const marks = lines.flatMap(line => {
    const node = nodeOf(line.id);
    const inner = node instanceof HTMLIFrameElement && node.contentWindow;
    return [...(hasRoleAndName(line, role, name) ? [''] : []), ...(inner ? [framePath(inner)] : [])];
  });
  return {frame: framePath(window), marks};
}

/** @param {Window} frame @returns {string} */
function framePath(frame) {
  const {parent} = frame;
  if (parent === frame) return '';
  return `${framePath(parent)}/${Array.from({length: parent.length}, (_, i) => parent[i]).indexOf(frame)}`;
}
