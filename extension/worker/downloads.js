// Downloads go to the person's folder. Only a page's own session tells an extension of them, and not where they end up.
import {send} from './port.js';

const maxNoted = 1000;
const lookUps = 40;
const lookUpIntervalMs = 50;
/** How long after a popup has opened its address may turn out to be a download. */
const popupPatienceMs = 30_000;

/** @type {Map<string, string>} the URL of each download that a page has told of, by GUID */
const underWay = new Map();
/** @type {Map<string, string>} the opener of each new popup, by the popup's URL */
const popups = new Map();
/** @type {Set<number>} downloads that such a popup had begun before the debugger was attached */
const missed = new Set();

/**
 * Passes on an event of the Page domain as the browser's.
 * @param {string} method
 * @param {{guid: string, url: string, state?: string}} params
 */
export async function downloadEvent(method, params) {
  const url = underWay.get(params.guid);
  if (!params.state && underWay.size < maxNoted) underWay.set(params.guid, params.url);
  if (params.state === 'inProgress') return;
  const filePath = url && params.state === 'completed' ? await savedAs(url) : undefined;
  if (params.state) underWay.delete(params.guid);
  send({method: method.replace('Page.', 'Browser.'), params: {...params, filePath}});
}

/** @param {string} url */
async function savedAs(url) {
  for (let i = 0; i < lookUps; i++) { // the downloads API learns of the end a little later
    const [item] = await chrome.downloads.search({finalUrl: url, orderBy: ['-startTime'], limit: 1});
    if (item?.state === 'complete') return item.filename;
    await new Promise(resolve => setTimeout(resolve, lookUpIntervalMs));
  }
}

/**
 * @param {string} url
 * @param {string} opener a target's id
 */
export function expectDownload(url, opener) {
  if (popups.size >= maxNoted) return;
  popups.set(url, opener);
  setTimeout(() => popups.delete(url), popupPatienceMs);
}

/** @param {chrome.downloads.DownloadDelta} change of any download, the person's too */
export async function downloadChanged({id}) {
  if (popups.size + missed.size === 0) return;
  const [item] = await chrome.downloads.search({id});
  if (!item?.filename) return;
  const guid = `popup-${id}`;
  const frameId = popups.get(item.url);
  if (popups.delete(item.url) && ![...underWay.values()].includes(item.finalUrl)) {
    missed.add(id);
    send({method: 'Browser.downloadWillBegin', params: {guid, frameId, url: item.url, suggestedFilename: item.filename.split(/[/\\]/).at(-1)}});
  }
  if (item.state !== 'in_progress' && missed.delete(id)) {
    send({method: 'Browser.downloadProgress', params: {guid, state: item.state === 'complete' ? 'completed' : 'canceled', filePath: item.filename}});
  }
}
