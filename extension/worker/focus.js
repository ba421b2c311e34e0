/** @type {Map<number, number[]>} the last two tabs that each window has shown */
const inFront = new Map();

/** @param {{tabId: number, windowId: number}} shown */
export function tabShown({tabId, windowId}) {
  inFront.set(windowId, [...inFront.get(windowId)?.slice(-1) ?? [], tabId]);
}

/** @param {number} windowId */
export function windowClosed(windowId) {
  inFront.delete(windowId);
}

chrome.tabs.query({active: true}).then(tabs => tabs.forEach(({id = -1, windowId}) => inFront.has(windowId) || tabShown({tabId: id, windowId})));

/**
 * Chrome brings a page's new tab to the front. Unless the person was looking at that page, they get their own tab back.
 * @param {number} popupId
 * @param {number} openerId
 */
export async function returnFocus(popupId, openerId) {
  const popup = await chrome.tabs.get(popupId);
  const before = inFront.get(popup.windowId)?.findLast(tabId => tabId !== popupId);
  if (popup.active && before && before !== openerId) await chrome.tabs.update(before, {active: true});
}
