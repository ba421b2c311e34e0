// Chrome discards idle tabs to save memory and reloads them only when they are shown. A discarded tab answers no command.

const maxPolls = 100;
const pollIntervalMs = 50;

/** @param {number} tabId is reloaded if it was discarded, with a bounded wait for the load */
export async function reloadIfDiscarded(tabId) {
  if ((await chrome.tabs.get(tabId)).status !== 'unloaded') return;
  await chrome.tabs.reload(tabId);
  for (let i = 0; i < maxPolls && (await chrome.tabs.get(tabId)).status !== 'complete'; i++) {
    await new Promise(resolve => setTimeout(resolve, pollIntervalMs));
  }
}
