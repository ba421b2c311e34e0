// Which record a control belongs to: the text of its row or card, which tells one Delete button from the next.
/* exported subjectsOf, subjectAmong, subjectTextNow, isSameSubject, rowSaying, carriedOver, rowText, RECORDS, haveFieldsShifted */

/**
 * @typedef {object} Subject
 * @property {string} text
 * @property {WeakRef<Element>} [row] Where the text is from. A link's is its address instead.
 * @property {boolean} [byFields] The row has no text of its own, so this is what its fields hold.
 * @property {Set<string>} peers The texts of all controls with the same role and name, its own included.
 */

const RECORDS = 'tr, li, article, dialog, [role=row i], [role=listitem i], [role=article i], [role$=dialog i]';
const NOT_SUBJECT = 'style, script, select, textarea, [contenteditable]:not([contenteditable=false i])';
const MAX_SUBJECT_LENGTH = 300;
const MAX_ROW_DEPTH = 8;
/** A status passes from one record to the next, so it names none, even if only one row has it now. */
const STATUS_WORDS = /^(?:new|open|closed|draft|queued|waiting|pending|running|paused|stopped|done|completed?|finished|failed|passed|succeeded|success|error|cancell?ed|(?:in)?active|o(?:n|ff)line|(?:en|dis)abled|approved|rejected|(?:un)?paid|(?:un)?read|shipped|delivered)$/i;
const ROW_FIELDS = 'textarea, input:not([type]), input:is([type=text i], [type=email i], [type=url i], [type=tel i])';

/** An element's first text, with a space between its text nodes. @param {Element} row */
function rowText(row) {
  let text = '';
  const add = (/** @type {Node} */ parent) => {
    for (let node = firstChildOf(parent); node && text.length < MAX_SUBJECT_LENGTH; node = nextSiblingOf(node)) {
      if (isText(node)) text += /\S/.test(node.data) ? `${squeeze(node.data.slice(0, 4 * MAX_SUBJECT_LENGTH))} ` : '';
      else if (isElement(node) && !matchesSelector(node, NOT_SUBJECT)) [shadowOf(node), node].forEach(inner => inner && add(inner));
    }
  };
  add(shadowOf(row) ?? row);
  return text.slice(0, MAX_SUBJECT_LENGTH).trim();
}

/** @param {Element} row */
const fieldsIn = row => /** @type {HTMLInputElement[]} */ (matchesSelector(row, ROW_FIELDS) ? [row] : selectAll(row, ROW_FIELDS)).filter(field => !holdsSecret(field));

/** @param {Element} row */
const fieldsText = row => squeeze(fieldsIn(row).map(field => field.value.slice(0, MAX_SUBJECT_LENGTH)).join(' ')).slice(0, MAX_SUBJECT_LENGTH);

/** @type {WeakMap<EventTarget, unknown>} */
const typedValues = new WeakMap();
addEventListener('input', event => {
  const [field] = event.composedPath();
  typedValues.set(field, Reflect.get(field, 'value'));
}, true);

/** Whether the page has moved values from row to row. Any other change of a value leaves the record the same. @param {Subject} old @param {Subject | undefined} now */
function haveFieldsShifted(old, now) {
  const row = old.row?.deref();
  if (!row || fieldsText(row) === old.text || fieldsIn(row).some(field => typedValues.get(field) === field.value)) return false;
  return old.peers.has(fieldsText(row)) || Boolean(now?.peers.has(old.text));
}

/** A link's address, unless it leads nowhere. @param {Element} element */
function addressOf(element) {
  const href = attributeOf(element, 'href');
  return /^(?:#!?|javascript:.*)?$/i.test(href) ? '' : href.slice(0, MAX_SUBJECT_LENGTH);
}

/** For each element, the largest one around it that holds none of the others. @param {Element[]} elements */
function separateBoxes(elements) {
  /** @type {Map<Element, boolean>} Whether it holds several. */
  const isShared = new Map();
  for (const element of elements) {
    let outer = parentOf(element);
    for (; outer && !isShared.has(outer); outer = parentOf(outer)) isShared.set(outer, false);
    for (; outer && !isShared.get(outer); outer = parentOf(outer)) isShared.set(outer, true);
  }
  return elements.map(box => {
    for (let outer = parentOf(box), depth = 0; outer && !isShared.get(outer) && depth < MAX_ROW_DEPTH; outer = parentOf(outer), depth++) box = outer;
    return box;
  });
}

/** @param {[WireLine, Node][]} controls @returns {Map<Node, Subject>} */
function subjectsOf(controls) {
  /** @type {Map<Node, Subject>} */
  const subjects = new Map();
  /** @type {Map<Element, {text: string, row: WeakRef<Element>}>} */
  const rows = new Map();
  const read = (/** @type {Element} */ row) => rows.get(row) ?? /** @type {{text: string, row: WeakRef<Element>}} */ (rows.set(row, {text: rowText(row), row: new WeakRef(row)}).get(row));

  for (const alike of Map.groupBy(controls, ([{role, name}]) => `${role} ${name}`).values()) {
    const [[{role = '', name = ''}]] = alike;
    const peers = new Set();
    const add = (/** @type {Element} */ element, /** @type {Omit<Subject, 'peers'>} */ found) => subjects.set(element, {...found, peers: peers.add(found.text)});
    const others = alike.map(([, node]) => node).filter(isElement).filter(element => {
      const address = addressOf(element);
      if (address && alike.length > 1) add(element, {text: address});
      return !address;
    });
    const boxes = others.length > 1 ? separateBoxes(others) : others;
    others.forEach((element, i) => {
      const record = elementPrototype.closest.call(element, RECORDS);
      const choices = record && builtin(boxes[i], 'contains').call(boxes[i], record) ? [record, boxes[i]] : [boxes[i], record];
      const row = choices.find(choice => choice && (choice !== element || !name && !FIELD_ROLES.has(role)) && read(choice).text && read(choice).text !== name);
      const values = !row && others.length > 1 && fieldsText(boxes[i]);
      if (row) add(element, read(row));
      else if (values) add(element, {text: values, row: new WeakRef(boxes[i]), byFields: true});
    });
  }
  return subjects;
}

/** @param {string} text @param {string[]} others @returns {Subject} */
function subjectAmong(text, others) {
  return {text, peers: new Set([text, ...others])};
}

/** What the subject's source says now, or undefined if the control has left it. @param {Subject} subject @param {Node} control */
function subjectTextNow({row, byFields}, control) {
  const box = row?.deref();
  if (byFields) return box && fieldsText(box);
  if (!row) return isElement(control) ? addressOf(control) : undefined;
  let outer = isElement(control) ? control : null;
  while (outer && outer !== row.deref()) outer = parentOf(outer);
  return outer ? rowText(outer) : undefined;
}

/** @param {string} text @returns {string[]} */
const wordsIn = text => text.match(/[\p{L}\p{M}]+|\p{N}+/gu) ?? [];

/** @type {WeakMap<Set<string>, Map<string, number>>} In how many of the peers each word is. */
const wordCounts = new WeakMap();

/** The words that name a record: the first that no peer has, and the first such one that is no number. @param {Subject} subject */
function keyWords({text, peers}) {
  let counts = wordCounts.get(peers);
  if (!counts) {
    wordCounts.set(peers, counts = new Map());
    for (const word of [...peers].flatMap(peer => [...new Set(wordsIn(peer))])) counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  const own = wordsIn(text).filter(word => counts.get(word) === 1 && !STATUS_WORDS.test(word));
  return [own[0], own.find(word => !/^\p{N}/u.test(word))].flatMap(word => word ?? []);
}

/** Whether a text is of the same record, although a count or a status in it may have changed. @param {Subject} subject @param {string} text */
function isSameSubject(subject, text) {
  if (text === subject.text) return true;
  if (subject.peers.has(text)) return false;
  const [keys, words] = [keyWords(subject), wordsIn(text)];
  // With no word of its own, as "Draft" has beside "Draft copy", a record is told by its start.
  return keys.length ? keys.every(key => words.includes(key)) : wordsIn(subject.text).slice(0, 2).every((word, i) => words[i] === word);
}

/** Finds a record around a control that is the only one of its kind, and whose card is therefore not known. @param {string} text @param {Node} control @param {Subject} old */
function rowSaying(text, control, old) {
  let outer = isElement(control) ? control : null;
  for (let depth = 0; outer && depth <= MAX_ROW_DEPTH; outer = parentOf(outer), depth++) {
    if ((old.row ? rowText(outer) : addressOf(outer)) === text) return outer;
  }
  return null;
}

/** The subject of a control that has become the only one of its kind. @param {Subject} old @param {Node} control @returns {Subject | undefined} */
function carriedOver(old, control) {
  const text = subjectTextNow(old, control);
  if (text) return text === old.text ? old : {...subjectAmong(text, [...old.peers].filter(peer => peer !== old.text)), row: old.row, byFields: old.byFields};
  const row = rowSaying(old.text, control, old);
  return row ? {...old, row: new WeakRef(row)} : undefined;
}
