// The page's side of prompts.go and auth.go.
/* exported unansweredPrompt */

const PERMISSIONS = /** @type {PermissionName[]} */ (['geolocation', 'notifications', 'camera', 'microphone', 'clipboard-read', 'midi']);
/** What mainworld/prompts.js may have been asked for, besides a permission. */
const PROMPTS = ['passkey', 'screen', 'device', 'print'];

/** What the page asked the browser for during the action, and has not got. @returns {Promise<string | undefined>} */
async function unansweredPrompt() {
  if (!askTracker('asked')) return undefined;
  for (const name of PERMISSIONS) {
    if (askTracker('asked', name) && (await navigator.permissions.query({name})).state !== 'granted') return name;
  }
  return PROMPTS.find(name => askTracker('asked', name));
}

/**
 * Listens for the key of a probe.
 * @param {boolean} isSuspected Chrome also drops input before a page's first paint, so until then there must be another sign of a prompt.
 * @returns {boolean} Whether the key's absence would prove anything.
 */
function expectProbe(isSuspected) {
  return !focusedFrame() && (isSuspected || performance.getEntriesByName('first-contentful-paint').length > 0) && askTracker('expectProbe');
}

expose({
  expectProbe,
  isProbeMissing: () => !focusedFrame() && askTracker('isProbeMissing'),
  endPasskeyRequests: () => askTracker('endPasskeyRequests'),
  /** @param {string[]} urls */
  repeatWhenCancelled: urls => askTracker('repeat', urls.join(' ')),
  /** @param {string} origin */
  reloadBrokenImages(origin) {
    watchPage();
    for (const image of selectInAllRoots('img[src]')) {
      if (image instanceof HTMLImageElement && !image.naturalWidth && image.src.startsWith(`${origin}/`)) image.setAttribute('src', attributeOf(image, 'src'));
    }
  },
});
