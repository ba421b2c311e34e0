// The way to the daemon: a native host, which Chrome starts for the port and ends with it.
import {browserVersion, profile, state} from './state.js';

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
/** @type {Message[]} events from while the port was being opened, which may be what started the worker */
let waiting = [];
let retryMs = firstRetryMs;
/** @type {Promise<{build?: string}>} an extension loaded from the source tree has none, and finds the default daemon */
const home = fetch('/home.json').then(file => file.json(), () => ({}));

/** @param {Receiver} to */
export function connect(to) {
  receiver = to;
  return reconnect();
}

/** Introduces the extension anew. Its tabs stay with their sessions. */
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
  if (retryMs === firstRetryMs && link.state !== 'broken') { // one host that has died is no fault yet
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
  } catch (error) { // it is larger than Chrome's 64 MiB
    if (message.result) send({id: message.id, error: {message: String(error)}});
  }
}

/** Has the host start a daemon, if there is none. */
export function wakeDaemon() {
  port?.postMessage({method: 'Bridge.wake'});
}
