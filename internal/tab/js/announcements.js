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

class Announcements {
  /** @type {WeakMap<Element, string[]>} */
  #lines = new WeakMap();
  /** @type {Set<string>} */
  #messages = new Set();
  #looks = 0;
  #missedALook = false;

  constructor() {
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

  /** Call this after the DOM has changed. @param {boolean} byAction False for what the page was doing anyway. */
  look(byAction) {
    if (this.#looks++ < MAX_LOOKS) this.#keep(this.#newTexts(), byAction);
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
