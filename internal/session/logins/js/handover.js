/* exported takeSessionStorage */

/**
 * Runs before a page's own scripts, and moves the sessionStorage that a utility page has left for this tab out of localStorage.
 * No script can be sent to a tab once it navigates, and one that is sent before would hold other sites' secrets.
 * @param {string} handOverName
 */
function takeSessionStorage(handOverName) {
  try {
    const left = localStorage.getItem(handOverName);
    if (left === null) return;
    localStorage.removeItem(handOverName);
    /** @type {{name: string, value: string | null, overwrite: boolean}[]} */
    const items = JSON.parse(left);
    for (const {name, value, overwrite} of items) {
      if (value === null) sessionStorage.removeItem(name);
      else if (overwrite || sessionStorage.getItem(name) === null) sessionStorage.setItem(name, value);
    }
  } catch {
    // A sandboxed frame has no storage.
  }
}
