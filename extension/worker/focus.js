/** @type {Map<number, number[]>} the last two active tabs of each window */
const activeTabs = new Map();

/** @param {{tabId: number, windowId: number}} shown */
export function tabActivated({tabId, windowId}) {
  activeTabs.set(windowId, [...activeTabs.get(windowId)?.slice(-1) ?? [], tabId]);
}

/** @param {number} windowId */
export function windowClosed(windowId) {
  activeTabs.delete(windowId);
}

chrome.tabs.query({active: true}).then(tabs => tabs.forEach(({id = -1, windowId}) => activeTabs.has(windowId) || tabActivated({tabId: id, windowId})));

/**
 * Chrome activates a tab that a page opens. This switches back to the user's tab, unless they were looking at the opener.
 * @param {number} popupId
 * @param {number} openerId
 */
export async function returnFocus(popupId, openerId) {
  const popup = await chrome.tabs.get(popupId);
  const before = activeTabs.get(popup.windowId)?.findLast(tabId => tabId !== popupId);
  if (popup.active && before && before !== openerId) await chrome.tabs.update(before, {active: true});
}
