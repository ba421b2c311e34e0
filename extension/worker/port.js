// The connection to the daemon, through a native host that Chrome runs for as long as the port is open.
import {browserVersion, profile, state} from './state.js';
import {truncateParams} from './truncate.js';

/** @import {Link, Message, Part} from './messages.js' */

/**
 * @typedef {object} Receiver
 * @property {(command: Message) => void} command
 * @property {(epoch: string) => void} daemonChanged
 * @property {() => void} linkChanged
 */

const hostName = 'dev.cdmcp_mux.bridge';
const bridgeVersion = 1;
const firstRetryMs = 100;
const lastRetryMs = 2000;
const maxWaiting = 10_000;

/** @type {Link} */
export const link = {state: 'connecting', reason: ''};

/** @type {Receiver} */
let receiver;
/** @type {chrome.runtime.Port | undefined} */
let port;
/** @type {Message[]} events queued while connecting, which may include the event that started the worker */
let waiting = [];
let retryMs = firstRetryMs;
/** @type {Promise<{build?: string}>} an extension loaded from the source tree has no home.json, and uses the default daemon */
const home = fetch('/home.json').then(file => file.json(), () => ({}));

/** @param {Receiver} to */
export function connect(to) {
  receiver = to;
  return reconnect();
}

/** Opens a new port and sends the hello. Tabs stay with their sessions. */
export async function reconnect() {
  const found = await home;
  port?.disconnect();
  const opened = port = chrome.runtime.connectNative(hostName);
  if (link.state === 'connected') setLink('connecting');
  let text = '';
  opened.onMessage.addListener((/** @type {Message | Part} */ message) => {
    if (!('part' in message)) return receive(message);
    text += message.part;
    if (message.last) {
      receive(JSON.parse(text));
      text = '';
    }
  });
  opened.onDisconnect.addListener(() => lost(chrome.runtime.lastError?.message ?? ''));
  const extension = {bridge: bridgeVersion, id: profile.id, name: profile.name, run: state.run, browser: browserVersion, build: found.build};
  opened.postMessage({extension, home: found});
}

/** @param {string} reason */
function lost(reason) {
  port = undefined;
  if (retryMs === firstRetryMs && link.state !== 'broken') { // retry once before reporting an error
    setLink('connecting');
  } else {
    receiver.daemonChanged('');
    setLink('broken', `${reason} Run: cdmcp-mux extension install`);
  }
  setTimeout(reconnect, retryMs);
  retryMs = Math.min(2 * retryMs, lastRetryMs);
}

/** @param {Message} message */
function receive(message) {
  const {method, params} = message;
  if (method !== 'Bridge.up' && method !== 'Bridge.down') return receiver.command(message);
  retryMs = firstRetryMs;
  const unsent = params.epoch === state.epoch ? waiting : [];
  waiting = [];
  receiver.daemonChanged(params.epoch ?? '');
  setLink(params.epoch ? 'connected' : params.reason ? 'broken' : 'asleep', params.reason);
  unsent.forEach(send);
}

/** @param {Link['state']} next */
function setLink(next, reason = '') {
  Object.assign(link, {state: next, reason});
  receiver.linkChanged();
}

/** @param {Message} message */
export function send(message) {
  if (link.state === 'connecting' && !message.id && waiting.length < maxWaiting) waiting.push(message);
  if (link.state !== 'connected') return;
  try {
    port?.postMessage(message);
  } catch (error) { // the message exceeds Chrome's limit of 64 MiB
    if (message.result) send({id: message.id, error: {message: String(error)}});
    else if (message.params && !('truncatedFrom' in message.params)) send({...message, params: truncateParams(message.params)});
  }
}

/** Asks the native host to start a daemon if none is running. */
export function wakeDaemon() {
  port?.postMessage({method: 'Bridge.wake'});
}
