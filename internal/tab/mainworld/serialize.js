/* exported serialize */

/**
 * Turns a script's result into JSON. A long text is returned inside an array,
 * which reaches Go as a handle, to be read in slices that do not fill the pipe.
 * @param {unknown} result
 * @returns {Promise<string | [string]>}
 */
async function serialize(result) {
  const text = String(JSON.stringify(await result));
  return text.length > 200_000 ? [text] : text;
}
