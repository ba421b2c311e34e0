// Downloads go to the user's download folder. An extension gets CDP download events only on the page's session, and without the file path.
import {send} from './port.js';

const maxTracked = 1000;
const maxPolls = 40;
const pollIntervalMs = 50;
/** How long after a popup opens a download of its URL is attributed to it. */
const popupTimeoutMs = 30_000;

/** @type {Map<string, string>} the URL of each download in progress that a page reported, by GUID */
const inProgress = new Map();
/** @type {Map<string, string>} the opener of each new popup, by the popup's URL */
const popups = new Map();
/** @type {Set<number>} downloads that a popup started before the debugger was attached */
const missed = new Set();

/**
 * Forwards a Page.download* event as the equivalent Browser.download* event.
 * @param {string} method
 * @param {{guid: string, url: string, state?: string}} params
 */
export async function downloadEvent(method, params) {
  const url = inProgress.get(params.guid);
  if (!params.state && inProgress.size < maxTracked) inProgress.set(params.guid, params.url);
  if (params.state === 'inProgress') return;
  const filePath = url && params.state === 'completed' ? await savedAs(url) : undefined;
  if (params.state) inProgress.delete(params.guid);
  send({method: method.replace('Page.', 'Browser.'), params: {...params, filePath}});
}

/** @param {string} url */
async function savedAs(url) {
  for (let i = 0; i < maxPolls; i++) { // the downloads API reports completion slightly later than CDP
    const [item] = await chrome.downloads.search({finalUrl: url, orderBy: ['-startTime'], limit: 1});
    if (item?.state === 'complete') return item.filename;
    await new Promise(resolve => setTimeout(resolve, pollIntervalMs));
  }
}

/**
 * @param {string} url
 * @param {string} opener a target's id
 */
export function expectDownload(url, opener) {
  if (popups.size >= maxTracked) return;
  popups.set(url, opener);
  setTimeout(() => popups.delete(url), popupTimeoutMs);
}

/** @param {chrome.downloads.DownloadDelta} change of any download, including the user's */
export async function downloadChanged({id}) {
  if (popups.size + missed.size === 0) return;
  const [item] = await chrome.downloads.search({id});
  if (!item?.filename) return;
  const guid = `popup-${id}`;
  const frameId = popups.get(item.url);
  if (popups.delete(item.url) && ![...inProgress.values()].includes(item.finalUrl)) {
    missed.add(id);
    send({method: 'Browser.downloadWillBegin', params: {guid, frameId, url: item.url, suggestedFilename: item.filename.split(/[/\\]/).at(-1)}});
  }
  if (item.state !== 'in_progress' && missed.delete(id)) {
    send({method: 'Browser.downloadProgress', params: {guid, state: item.state === 'complete' ? 'completed' : 'canceled', filePath: item.filename}});
  }
}
