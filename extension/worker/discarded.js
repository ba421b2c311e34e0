// Chrome discards the pages of idle tabs to save memory, and loads them again only when they are shown. Until then they answer no command.

const lookUps = 100;
const lookUpIntervalMs = 50;

/** @param {number} tabId is loaded again if it has no page, and given some time for that */
export async function revive(tabId) {
  if ((await chrome.tabs.get(tabId)).status !== 'unloaded') return;
  await chrome.tabs.reload(tabId);
  for (let i = 0; i < lookUps && (await chrome.tabs.get(tabId)).status !== 'complete'; i++) {
    await new Promise(resolve => setTimeout(resolve, lookUpIntervalMs));
  }
}
