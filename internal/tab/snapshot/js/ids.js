// The ids by which Go refers to this document's lines. An id names what a snapshot showed: it follows its
// element through a redraw, and leaves a node that the page has rewritten for another record.
/* exported assignIds, hasId, nodeOf, idOf, idsUnder, lastCapturedNodes, nameIfUnchanged */

/**
 * @typedef {object} Seen A line as the last capture that had it saw it.
 * @property {number} id 0 until it has one
 * @property {WeakRef<Node> | undefined} node undefined once the node shows something else
 * @property {string} role
 * @property {string} name
 * @property {boolean} control
 * @property {string} domId a control's id attribute
 * @property {string} section the page's address, and the heading above the line. A menu's items are the same at every address, and a tab under one heading
 * @property {Subject | undefined} subject
 * @property {Seen | undefined} previous the nearest lines with its role
 * @property {Seen | undefined} next
 * @property {number} capture
 */

/** For how many captures a line that has gone can come back. */
const MAX_CAPTURES_GONE = 20;
/** Bounds the comparisons between changed rows. */
const MAX_ROW_COMPARISONS = 20_000;
const MAX_CANDIDATES = 5;

/** @type {WeakMap<Node, number>} */
const idsByNode = new WeakMap();
/** @type {Map<number, Seen>} */
const seenById = new Map();
let lastNodeId = 0;
let captureCount = 0;
/** @type {Seen[]} Those of the last whole capture. */
let headings = [];

/** @param {Node} node */
const hasId = node => idsByNode.has(node);

/** @param {number} id @returns {Node | undefined} */
function nodeOf(id) {
  return seenById.get(id)?.node?.deref();
}

/**
 * @param {[WireLine, Node][]} lines in reading order
 * @param {Element | null} root null for the whole document
 */
function assignIds(lines, root) {
  const now = sightings(lines, root);
  const byNode = new Map(seenById.size ? lines.map(([, node], i) => [node, now[i]]) : []);
  const current = (/** @type {Seen} */ old) => byNode.get(/** @type {Node} */ (old.node?.deref()));
  const rewritten = [];
  for (const [node, seen] of byNode) {
    const old = seenById.get(idsByNode.get(node) ?? 0);
    if (old && old.node?.deref() === node) {
      if (showsAnotherRecord(old, seen, current)) rewritten.push(old);
      else seen.id = old.id;
    }
  }
  for (const old of rewritten) old.node = undefined;
  if (seenById.size) followRedrawn(now.filter(seen => !seen.id));

  now.forEach((seen, i) => {
    const [line, node] = lines[i];
    const old = seenById.get(seen.id);
    if (old) old.previous = old.next = undefined; // or one line that has gone would keep a whole capture alive
    if (old?.subject && old.subject.peers.size > (seen.subject?.peers.size ?? 0) && (seen.subject?.peers.size ?? 0) < 2) seen.subject = carriedOver(old.subject, node) ?? seen.subject;
    line.id = seen.id ||= ++lastNodeId;
    seenById.set(seen.id, seen);
    idsByNode.set(node, seen.id);
  });
  numberCards(lines, now);
  if (!root) headings = now.filter(seen => seen.role === 'heading');
}

/** The id of an element that may have no line, such as one that a selector has found. @param {Element} element */
function idOf(element) {
  const known = idsByNode.get(element);
  if (known && nodeOf(known) === element) return known;
  const id = ++lastNodeId;
  seenById.set(id, {id, node: new WeakRef(element), role: '', name: '', control: false, domId: '', section: '', subject: undefined, previous: undefined, next: undefined, capture: captureCount - 1});
  idsByNode.set(element, id);
  return id;
}

/** @param {Node} root @returns {number[]} */
function idsUnder(root) {
  const ids = [];
  for (const stack = [root]; stack.length;) {
    const node = /** @type {Node} */ (stack.pop());
    const [id, shadow] = [idsByNode.get(node), isElement(node) && shadowOf(node)];
    if (id) ids.push(id);
    if (shadow) stack.push(shadow);
    for (let child = firstChildOf(node); child; child = nextSiblingOf(child)) stack.push(child);
  }
  return ids;
}

/** @returns {[number, Node][]} */
function lastCapturedNodes() {
  return [...seenById.values()].flatMap(({id, capture}) => {
    const node = capture === captureCount && nodeOf(id);
    return node ? [[id, node]] : [];
  });
}

/** @param {string} heading */
const sectionUnder = heading => `${location.href} ${heading.replace(/\(\d+\)/g, '')}`;

/** @param {[WireLine, Node][]} lines @param {Element | null} root @returns {Seen[]} */
function sightings(lines, root) {
  const capture = ++captureCount;
  const subjects = subjectsOf(lines.filter(([line]) => line.control));
  /** @type {Map<string, Seen>} */
  const lastByRole = new Map();
  const isAbove = (/** @type {Node | undefined} */ node) => node?.isConnected && root && node.compareDocumentPosition(root) === Node.DOCUMENT_POSITION_FOLLOWING;
  let section = sectionUnder(root && headings.findLast(heading => isAbove(heading.node?.deref()))?.name || '');
  /** @type {Node | undefined} */
  let menu;
  const tabBars = new Set(lines.filter(([{control, attributes}]) => control && attributes && (attributes.class || 'selectable' in attributes)).map(([, node]) => node.parentNode));
  let heading = '';
  return lines.map(([{role = '', name = '', control}, node]) => {
    if (role === 'navigation') menu = node;
    else if (menu && !menu.contains(node)) menu = undefined;
    const previous = lastByRole.get(role);
    const domId = control && role !== 'link' && isElement(node) ? attributeOf(node, 'id') : '';
    /** @type {Seen} */
    const seen = {id: 0, node: new WeakRef(node), role, name, control: Boolean(control), domId, section: menu ? 'navigation' : control && role !== 'button' && heading && tabBars.has(node.parentNode) ? heading : section, subject: control && subjects.get(node), previous, next: undefined, capture};
    if (previous) previous.next = seen;
    lastByRole.set(role, seen);
    if (role === 'heading') section = sectionUnder(heading = name);
    return seen;
  });
}

/**
 * A row's control is judged by its row. Any other keeps its id as its name changes, as a toggle or a counter does,
 * unless its neighbours change with it, as when a list moves up.
 * @param {Seen} old
 * @param {Seen} seen the same node, now
 * @param {(old: Seen) => Seen | undefined} current
 */
function showsAnotherRecord(old, seen, current) {
  if (old.subject?.byFields) return haveFieldsShifted(old.subject, seen.subject);
  if (old.subject && (old.subject.peers.size > 1 || old.name === seen.name)) {
    return !isSameSubject(old.subject, subjectTextNow(old.subject, /** @type {Node} */ (seen.node?.deref())) ?? seen.subject?.text ?? '');
  }
  const neighbours = (/** @type {Seen} */ line) => [line.previous, line.next].flatMap(other => other?.name || []);
  const hasLostName = (/** @type {Seen} */ line, /** @type {Seen | undefined} */ now) =>
    now !== undefined && now.name !== line.name && !isSameSubject(subjectAmong(line.name, neighbours(line)), now.name);
  if (old.name === seen.name) return false;
  const hasShifted = neighbours(old).includes(seen.name) && !neighbours(seen).includes(seen.name) || neighbours(seen).includes(old.name) && !neighbours(old).includes(old.name);
  return hasShifted || hasLostName(old, seen) && [old.previous, old.next].some(other => other && hasLostName(other, current(other)));
}

/** Gives the id of each line that has gone to the one new line that shows the same. @param {Seen[]} fresh */
function followRedrawn(fresh) {
  /** @type {Seen[]} */
  let gone = [];
  for (const old of seenById.values()) {
    const node = old.node?.deref();
    if (node && builtin(node, 'isConnected')) continue;
    if (captureCount - old.capture > MAX_CAPTURES_GONE) seenById.delete(old.id);
    else gone.push(old);
  }
  const bind = (/** @type {Seen} */ old, /** @type {Seen} */ seen) => seen.id = old.id;
  const dropBound = () => {
    const bound = new Set(fresh.map(seen => seen.id));
    [gone, fresh] = [gone.filter(old => !bound.has(old.id)), fresh.filter(seen => !seen.id)];
  };
  const kind = (/** @type {Seen} */ line) => `${line.role} ${line.name}`;
  const content = (/** @type {Seen} */ line) => `${kind(line)}\n${line.subject?.text ?? line.section}`;
  const freshByContent = Map.groupBy(fresh, content);
  for (const [key, olds] of Map.groupBy(gone, content)) {
    const matches = freshByContent.get(key) ?? [];
    const latest = olds.reduce((a, b) => b.capture > a.capture ? b : a);
    if (matches.length === 1 && olds.filter(old => old.capture === latest.capture).length === 1) bind(latest, matches[0]);
  }
  dropBound();

  // Then the controls whose row or own label has changed a little, if each has exactly one match and is that match's only one.
  const [goneControls, freshControls] = [gone, fresh].map(lines => lines.filter(line => line.control));
  if (goneControls.length * freshControls.length > MAX_ROW_COMPARISONS) return;
  const pairs = goneControls.flatMap(old => freshControls.filter(seen => isRedrawingOf(old, seen)).map(seen => ({old, seen})));
  for (const {old, seen} of pairs) {
    if (!pairs.some(other => other.old === old ? other.seen !== seen : other.seen === seen && other.old.capture >= old.capture)) bind(old, seen);
  }
}

/** @param {Seen} old @param {Seen} seen */
function isRedrawingOf(old, seen) {
  if (old.role !== seen.role) return false;
  const [before, now] = [old, seen].map(({name}) => name.toLowerCase().replace(/[\d\s(),.]+/g, ''));
  const isRelabelled = old.domId ? old.domId === seen.domId : before !== '' && now !== '' && (before.includes(now) || now.includes(before));
  if (old.subject) {
    if (old.name !== seen.name && !isRelabelled) return false;
    const expected = old.subject.text.replace(old.name, () => seen.name);
    if (seen.subject && old.subject.peers.size > 1) return isSameSubject(old.subject, seen.subject.text);
    if (seen.subject?.text.startsWith(`${expected} `)) return true; // as when a dialog adds a message
    return rowSaying(expected, /** @type {Node} */ (seen.node?.deref()), old.subject) !== null;
  }
  // A changed label is accepted only in the same place, which a new page of "Order 11", "Order 12" is not.
  const isInPlace = old.previous?.name === seen.previous?.name && old.next?.name === seen.next?.name;
  return old.section === seen.section && old.name !== seen.name && isRelabelled && isInPlace;
}

/** The line's name, if it is certain without a capture that its node still shows what it did. @param {number} id @returns {string | null} */
function nameIfUnchanged(id) {
  const [seen, node] = [seenById.get(id), nodeOf(id)];
  if (!seen || !node || !builtin(node, 'isConnected')) return null;
  if (seen.subject && subjectTextNow(seen.subject, node) !== seen.subject.text) return null;
  const name = !seen.name || node === document ? seen.name : isElement(node) ? nameOf(node) || contentName(node) : squeeze(node.textContent ?? '');
  return name === seen.name ? name : null;
}

/**
 * Call this after a capture.
 * @param {number} id
 * @returns {{role: string, name: string, candidates: {id: number, subject: string}[], count: number} | null} null if the id still has its node.
 */
function lostLine(id) {
  const [old, node] = [seenById.get(id), nodeOf(id)];
  if (node && builtin(node, 'isConnected')) return null;
  const alike = [...seenById.values()].filter(seen => seen.capture === captureCount && seen.role === old?.role && seen.name === old.name);
  const candidates = alike.slice(0, MAX_CANDIDATES).map(seen => ({id: seen.id, subject: truncate(seen.subject?.text ?? '', 80).toWellFormed()}));
  return {role: old?.role ?? '', name: truncate(old?.name ?? '', 80).toWellFormed(), candidates, count: alike.length};
}

/** A field that holds what it was given is in the same record, whatever its editor has drawn in the row. @param {number} id */
function keepFilled(id) {
  const [seen, node] = [seenById.get(id), nodeOf(id)];
  if (seen?.subject && node && builtin(node, 'isConnected')) seen.subject = carriedOver(seen.subject, node);
}

expose({nodeOf, nameIfUnchanged, lostLine, keepFilled});
