// The worker may be stopped at any time. Chrome restarts it only for listeners added synchronously at startup, so all are added here.
import {browserCommands, popupOpened} from './browser.js';
import {debuggerDetached, debuggerEvent, releaseAll, releaseUnattached, relay} from './debuggee.js';
import {uiCommands, ejectAll, linkChanged, popupConnected} from './ui.js';
import {downloadChanged} from './downloads.js';
import {tabActivated, windowClosed} from './focus.js';
import {connect, send} from './port.js';
import {listenForRecorder} from './recorder.js';
import {loaded, save, state} from './state.js';

/** @import {Message} from './messages.js' */

/**
 * @template {unknown[]} A
 * @param {(...args: A) => unknown} listener
 * @returns {(...args: A) => void} the listener, made to wait for the stored state
 */
const onceLoaded = listener => (...args) => void loaded.then(() => listener(...args));

chrome.debugger.onEvent.addListener(onceLoaded(debuggerEvent));
chrome.debugger.onDetach.addListener(onceLoaded((source, reason) => {
  if (reason === 'canceled_by_user') ejectAll();
  debuggerDetached(source, reason === 'canceled_by_user');
}));
chrome.webNavigation.onCreatedNavigationTarget.addListener(onceLoaded(popupOpened));
chrome.downloads.onChanged.addListener(downloadChanged);
chrome.tabs.onActivated.addListener(tabActivated);
chrome.windows.onRemoved.addListener(windowClosed);
chrome.runtime.onConnect.addListener(onceLoaded(port => port.name === 'popup' && popupConnected(port)));
listenForRecorder();
chrome.runtime.onStartup.addListener(() => {}); // makes Chrome start the worker at launch

/** @param {Message} command */
async function run({sessionId, method = '', params}) {
  if (sessionId && sessionId !== 'desk') return relay(sessionId, method, params);
  const command = (sessionId ? uiCommands : browserCommands)[method];
  if (!command) throw new Error('Not allowed');
  return command(params);
}

/** Errors that commands get just before Chrome reports that their tab is gone. On tabGoneCode the daemon waits for that event instead. */
const lostTab = /^(Detached while handling command|Debugger is not attached|No tab with given id)/;
const tabGoneCode = -1;

/** @param {Message} command */
function answer(command) {
  const {id} = command;
  const epoch = state.epoch; // a new daemon restarts its command ids
  /** @param {Message} reply */
  const reply = reply => epoch === state.epoch && send(reply);
  run(command).then(result => reply({id, result: result ?? {}}), error => {
    const code = command.sessionId && lostTab.test(error.message) ? tabGoneCode : undefined;
    reply({id, error: {code, message: explain(command, error)}});
  });
}

/** @param {Message} command @param {Error} error */
function explain({method}, error) {
  const message = error.message.startsWith('{') ? JSON.parse(error.message).message : error.message; // CDP errors arrive as JSON
  if (method === 'DOM.setFileInputFiles' && message === 'Not allowed') {
    return 'Chrome denies the extension access to files. Ask the user to turn on "Allow access to file URLs" in its details at chrome://extensions';
  }
  return message;
}

/** @param {string} epoch the daemon's id for this connection, or "" if there is no daemon */
function daemonChanged(epoch) {
  if (epoch === state.epoch) return;
  releaseAll();
  Object.assign(state, {epoch, sessions: []});
  save();
}

loaded.then(releaseUnattached).then(() => connect({command: answer, daemonChanged, linkChanged}));
chrome.offscreen.hasDocument().then(async exists => {
  if (exists) return;
  await chrome.offscreen.createDocument({url: 'keeper/keeper.html', reasons: ['WORKERS'], justification: 'Starts the service worker again at once when it stops.'});
});
