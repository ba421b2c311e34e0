// Chrome draws a tab in the background once a second, which stalls animations, clicks and screenshots.
// It draws one that is being filmed at full speed. So each tab has a tiny screencast, whose frames nobody asks for.

/** @param {number} tabId */
export function keepDrawing(tabId) {
  chrome.debugger.sendCommand({tabId}, 'Page.startScreencast', {format: 'jpeg', maxWidth: 16, maxHeight: 16}).catch(() => {}); // it has closed, or is being filmed
}

/** @typedef {(tabId: number, sendOn: () => Promise<unknown>) => Promise<unknown>} Filming */

/** @type {Filming} */
function makeWay(tabId, sendOn) {
  chrome.debugger.sendCommand({tabId}, 'Page.stopScreencast').catch(() => {}); // the daemon's command tells what is wrong
  return sendOn();
}

/** @type {Record<string, Filming | undefined>} A tab has one screencast at most, and the daemon's goes first. */
export const filming = {
  'Page.startScreencast': makeWay,
  'Page.startScreenRecording': makeWay,
  'Page.stopScreencast': (tabId, sendOn) => {
    const stopped = sendOn();
    keepDrawing(tabId); // at once, since a start may follow
    return stopped;
  },
  'Page.stopScreenRecording': (tabId, sendOn) => sendOn().finally(() => keepDrawing(tabId)),
};
