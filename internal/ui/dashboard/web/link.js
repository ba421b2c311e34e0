// The socket to the daemon.

/** @import {Request, Update} from './messages.js' */

const maxRetryMs = 10_000;

/** @type {WebSocket | undefined} */
let socket;

/** Moves the token from the address bar to session storage, where it survives a reload of this tab only. */
function takeToken() {
  if (/^#\w+$/.test(location.hash)) sessionStorage.setItem('token', location.hash.slice(1));
  history.replaceState(null, '', '/');
  return sessionStorage.getItem('token');
}

/**
 * Connects, and reconnects with backoff if an established connection is lost.
 * @param {(update: Update) => void} receive
 * @param {(connected: boolean) => void} changed
 */
export function connect(receive, changed) {
  const token = takeToken();
  addEventListener('hashchange', () => location.reload());
  if (!token) return changed(false);
  let retry = maxRetryMs;
  const dial = () => {
    socket = new WebSocket(`ws://${location.host}/live`, token);
    socket.onopen = () => {
      retry = 250;
      changed(true);
    };
    socket.onmessage = event => receive(JSON.parse(event.data));
    socket.onclose = () => {
      changed(false);
      if ((retry *= 2) < maxRetryMs) setTimeout(dial, retry);
    };
  };
  dial();
}

/** @param {Request} request */
export function send(request) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}
