/* exported serialize */

/**
 * Turns a script's result into JSON. A long text is returned inside an array,
 * which Go receives as a handle and reads in slices, so that it does not block the CDP pipe.
 * @param {unknown} result
 * @returns {Promise<string | [string]>}
 */
async function serialize(result) {
  const text = String(JSON.stringify(await result));
  return text.length > 200_000 ? [text] : text;
}
