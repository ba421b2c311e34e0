// The script of a utility page. For an embedded origin, the page at the top passes each request to a frame with this same script.

/**
 * @typedef {object} StorageEntry
 * @property {'local' | 'database' | 'record'} kind
 * @property {string} database
 * @property {string} store
 * @property {string} name
 * @property {string | null} value As JSON. In a write, null removes the entry.
 *
 * @typedef {object} StorageRequest
 * @property {string} origin
 * @property {'read' | 'write' | 'watch'} action
 * @property {StorageEntry[]} [entries]
 * @property {number} [databaseBytes]
 * @property {number} [originBytes]
 */

const reportChange = () => /** @type {{storageChanged?: (payload: string) => void}} */ (globalThis).storageChanged?.('');

/** @param {StorageRequest} request */
async function answerHere(request) {
  if (request.action === 'watch') {
    onstorage = () => window === top ? reportChange() : parent.postMessage('changed', '*');
    return {items: localStorage.length}; // a page gets no storage event before it has used its storage
  }
  if (request.action === 'read') {
    const {entries, omissions} = await readDatabases(request);
    const names = Array.from({length: localStorage.length}, (_, i) => localStorage.key(i) ?? '');
    return {omissions, entries: entries.concat(names.map(name => ({kind: 'local', database: '', store: '', name, value: JSON.stringify(localStorage.getItem(name))})))};
  }
  const {entries = []} = request;
  const items = entries.filter(entry => entry.kind === 'local');
  for (const {name, value} of items) if (value === null) localStorage.removeItem(name); // first, to make room
  for (const {name, value} of items) if (value !== null) localStorage.setItem(name, JSON.parse(value));
  for (const [name, own] of Map.groupBy(entries.filter(entry => entry.kind !== 'local'), entry => entry.database)) await writeDatabase(name, own);
  return {};
}

/** @param {StorageRequest} request */
async function answerInFrame(request) {
  let frame = document.querySelector('iframe');
  if (!frame) {
    const added = frame = Object.assign(document.createElement('iframe'), {src: request.origin + '/'});
    await new Promise(loaded => document.documentElement.appendChild(added).onload = loaded);
  }
  const {port1, port2} = new MessageChannel();
  frame.contentWindow?.postMessage(request, request.origin, [port2]);
  return new Promise(resolve => port1.onmessage = ({data}) => resolve(data));
}

/**
 * An error is given by its name alone, since its message may quote a secret.
 * @param {StorageRequest} request
 */
async function answer(request) {
  try {
    return await (request.origin === location.origin ? answerHere(request) : answerInFrame(request));
  } catch (error) {
    return {error: `the browser refused it (${/** @type {Error | null} */ (error)?.name})`};
  }
}

onmessage = async ({data, ports: [port]}) => port ? port.postMessage(await answer(data)) : reportChange();
