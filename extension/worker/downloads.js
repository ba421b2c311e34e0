// Downloads go to the person's folder. Only a page's own session tells an extension of them, and not where they end up.
import {send} from './port.js';

const maxUnderWay = 1000;
const lookUps = 40;
const lookUpIntervalMs = 50;

/** @type {Map<string, string>} each download's URL, by GUID */
const underWay = new Map();

/**
 * Passes on an event of the Page domain as the browser's.
 * @param {string} method
 * @param {{guid: string, url: string, state?: string}} params
 */
export async function downloadEvent(method, params) {
  const url = underWay.get(params.guid);
  if (!params.state && underWay.size < maxUnderWay) underWay.set(params.guid, params.url);
  if (params.state === 'inProgress') return;
  if (params.state) underWay.delete(params.guid);
  const filePath = url && params.state === 'completed' ? await savedAs(url) : undefined;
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
