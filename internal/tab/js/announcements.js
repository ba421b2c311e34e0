// Collects what a page's alerts and status lines say during an action, since a toast may be gone before the next snapshot.
/* exported Announcements */

const LIVE_REGIONS = '[role=alert i], [role=status i], [aria-live=polite i], [aria-live=assertive i]';
const MAX_LIVE_REGIONS = 30;
const MAX_ANNOUNCEMENTS = 3;
const MAX_ANNOUNCEMENT_LENGTH = 200;
/** A larger live region holds content, such as search results, rather than a message. */
const MAX_LIVE_REGION_ELEMENTS = 200;
/** Each look costs a layout, so a page that never stops changing gets only so many. */
const MAX_LOOKS = 50;
const MAX_TOAST_CANDIDATES = 20;
const NOT_A_TOAST = 'nav, dialog, input, select, textarea, h1, ul, table, [role]:not([role=button i], [role=img i], [role=presentation i])';

/**
 * The text of a toast that has no role: a short message in a small box that floats over the page.
 * @param {Element} element One that has just appeared, or got new text.
 */
function toastText(element) {
  if (!(element instanceof HTMLElement) || !element.isConnected || element.textContent.length > 5 * MAX_ANNOUNCEMENT_LENGTH) return '';
  const box = closestInTree(element, outer => styleOf(outer).position === 'fixed');
  if (!(box instanceof HTMLElement) || selectAll(box, '*').length > MAX_LIVE_REGION_ELEMENTS / 4 || !isShown(element)) return '';
  if (matchesSelector(box, NOT_A_TOAST) || box.querySelector(NOT_A_TOAST) || selectAll(box, 'a, button').length > 2) return '';
  const text = squeeze(builtin(element, 'innerText'));
  return /\p{L}{2}/u.test(text) && text.length <= MAX_ANNOUNCEMENT_LENGTH ? text : '';
}

class Announcements {
  /** @type {WeakMap<Element, string[]>} */
  #lines = new WeakMap();
  /** @type {Set<string>} */
  #messages = new Set();
  #looks = 0;
  #missedALook = false;

  #wasHidden;

  /** @param {(element: Element) => boolean} wasHidden */
  constructor(wasHidden) {
    this.#wasHidden = wasHidden;
    this.#newTexts();
  }

  /** The lines that each live region has gained since the last call. @returns {string[]} */
  #newTexts() {
    const regions = selectInAllRoots(LIVE_REGIONS).slice(-MAX_LIVE_REGIONS);
    return regions.flatMap(region => {
      if (!(region instanceof HTMLElement) || region.querySelector(LIVE_REGIONS) || selectAll(region, '*').length > MAX_LIVE_REGION_ELEMENTS) return [];
      const before = this.#lines.get(region) ?? [];
      const now = isShown(region) ? builtin(region, 'innerText').split('\n').map(squeeze).filter(Boolean) : [];
      this.#lines.set(region, now);
      return now.filter(line => !before.includes(line)).join(' ') || [];
    });
  }

  /** @param {MutationRecord[]} records */
  #toasts(records) {
    if (records.length > MAX_TOAST_CANDIDATES) return [];
    const candidates = records.flatMap(({type, target, addedNodes}) => {
      if (type === 'childList') return addedNodes.length > MAX_TOAST_CANDIDATES ? [] : [...addedNodes].map(elementFor);
      return type === 'characterData' || this.#wasHidden(elementFor(target)) ? [elementFor(target)] : [];
    });
    const outermost = candidates.filter(element => !candidates.some(other => other !== element && isInside(element, other)));
    const removed = records.flatMap(({removedNodes}) => removedNodes.length > MAX_TOAST_CANDIDATES ? [] : [...removedNodes]);
    const isRedrawn = (/** @type {Element} */ element) => removed.some(old => old !== element && element.isEqualNode(old));
    return outermost.filter(element => !closestInTree(element, outer => matchesSelector(outer, LIVE_REGIONS))).flatMap(element => {
      const text = toastText(element);
      return text && !isRedrawn(element) ? [text] : [];
    });
  }

  /** Call this after the DOM has changed. @param {boolean} byAction False for what the page was doing anyway. @param {MutationRecord[]} records */
  look(byAction, records) {
    if (this.#looks++ < MAX_LOOKS) this.#keep([...this.#newTexts(), ...byAction ? this.#toasts(records) : []], byAction);
    else this.#missedALook ||= byAction;
  }

  /** @param {string[]} texts @param {boolean} byAction */
  #keep(texts, byAction) {
    for (const text of byAction ? texts : []) this.#messages.add(truncate(text, MAX_ANNOUNCEMENT_LENGTH).toWellFormed());
  }

  /** The latest messages, quoted. */
  read() {
    if (this.#missedALook) this.#keep(this.#newTexts(), true);
    return [...this.#messages].slice(-MAX_ANNOUNCEMENTS).map(message => JSON.stringify(message)).join(', ');
  }
}
