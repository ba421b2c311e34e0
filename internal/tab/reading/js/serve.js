// What Go calls. An answer is JSON text, which Go fetches in slices.

const READING_SLICE = 128_000;
/** Readability's time grows faster than the page. A larger one is read whole. */
const MAX_ARTICLE_ELEMENTS = 30_000;
let unread = '';
/** @type {{copy: PageCopy, page: HTMLElement} | undefined} Kept from startReading to finishReading. */
let pendingCopy;
/** @type {WeakRef<Element>[]} Those of the last answer. */
let answeredFrames = [];

/** @param {unknown} value @param {Element[]} [frames] */
function answerWith(value, frames = []) {
  answeredFrames = frames.map(frame => new WeakRef(frame));
  unread = JSON.stringify(value);
  return nextReadingSlice();
}

function nextReadingSlice() {
  const end = Number(unread.codePointAt(READING_SLICE - 1)) > 0xffff ? READING_SLICE + 1 : READING_SLICE;
  const text = unread.slice(0, end);
  unread = unread.slice(end);
  return {text, more: unread !== ''};
}

/** @param {number} id 0 for the document @returns {Element | undefined} */
function readingRoot(id) {
  if (!id) return document.body ?? document.documentElement ?? undefined;
  try {
    return elementFor(attached(id));
  } catch {
    return undefined;
  }
}

/** @param {Element} frame */
function fillsPage(frame) {
  const {width, height, top} = boxOf(frame);
  return top + scrollY < innerHeight && Math.min(width, innerWidth) * Math.min(height, innerHeight) > 0.5 * innerWidth * innerHeight;
}

/**
 * A copy's nodes in document order. Keep in sync with node in tree.go.
 * @param {Node} node
 * @param {string[]} names of the attributes to send
 * @param {object[]} list
 */
function listNodes(node, names, depth = 0, list = []) {
  if (node instanceof Element) {
    const attributes = names.flatMap(name => node.hasAttribute(name) ? [name, node.getAttribute(name)?.toWellFormed()] : []);
    list.push({d: depth, e: node.localName, a: attributes.length > 0 ? attributes : undefined});
    for (let child = node.firstChild; child; child = child.nextSibling) listNodes(child, names, depth + 1, list);
  } else {
    list.push({d: depth, t: node.nodeValue?.toWellFormed()});
  }
  return list;
}

/** Copies what an element shows. Keep in sync with Read in reading.go. @param {number} id @param {boolean} main whether to send the copy, to find its article */
function startReading(id, main) {
  const root = readingRoot(id);
  if (!root) return answerWith({isGone: id !== 0});
  if (isPDF()) return answerWith({isPDF: true});
  if (window !== top && location.protocol === 'chrome-error:') return answerWith({});
  const copy = new PageCopy();
  const page = copy.of(root);
  pendingCopy = {copy, page};
  const seeksArticle = main && page.getElementsByTagName('*').length <= MAX_ARTICLE_ELEMENTS;
  return answerWith({isCopied: true, title: truncate(document.title, 500).toWellFormed(), nodes: seeksArticle ? listNodes(page, [...COPIED_ATTRIBUTES, 'href']) : []});
}

/**
 * Sends the copy, or its article, to be written as Markdown.
 * @param {string} readable see articleOf
 * @param {{main: boolean, links: boolean, title: boolean}} options
 */
function finishReading(readable, {main, links, title}) {
  if (!pendingCopy) throw new Error('another reading of the page came between. Read again');
  const {copy, page} = pendingCopy;
  pendingCopy = undefined;
  const contentFrame = main ? copy.frames.findIndex(fillsPage) : -1;
  // Frames of other origins in an article are nearly always advertisements and players.
  const isOwn = (/** @type {number} */ number) => Boolean(/** @type {HTMLIFrameElement} */ (copy.frames[number]).contentDocument);
  const article = readable ? articleOf(page, readable, {links, title}) : undefined;
  for (const mark of article?.querySelectorAll('[data-frame]') ?? []) if (!isOwn(Number(mark.getAttribute('data-frame')))) mark.remove();
  prepareForMarkdown(article ?? page);
  const nodes = listNodes(article ?? page, ['data-number', 'data-language', ...links ? ['href'] : []]);
  return answerWith({nodes, isArticle: Boolean(article), contentFrame: contentFrame + 1, notes: [...copy.notes]}, copy.frames);
}

Object.assign(globalThis, {canRead: true});
expose({
  startReading,
  finishReading,
  nextReadingSlice,
  answeredFrame: number => answeredFrames[number]?.deref(),
  listTables(id) {
    const root = readingRoot(id);
    const {tables, frames} = root ? listTables(root) : {tables: [], frames: []};
    return answerWith({tables, frames: frames.length}, frames);
  },
  async readTable(id) {
    const table = readingRoot(id);
    return answerWith(table ? await readTable(table) : null);
  },
});
