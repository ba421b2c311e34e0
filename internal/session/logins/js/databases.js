// Reads and writes an origin's IndexedDB, as the entries of utility.js.
/* exported readDatabases, writeDatabase */

/**
 * @typedef {{keyPath?: string, keyPathArray?: string[]}} KeyPath
 * @typedef {KeyPath & {name: string, autoIncrement: boolean, indexes: (KeyPath & {name: string, multiEntry: boolean, unique: boolean})[]}} StoreSchema
 * @typedef {{version: number, stores: StoreSchema[]}} DatabaseSchema
 * @typedef {{reason: string, database: string}} Omission
 */

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
const resultOf = request => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/**
 * Opens a database, and with a schema creates or upgrades it.
 * @param {string} name
 * @param {DatabaseSchema} [schema]
 * @returns {Promise<IDBDatabase | null>} Null if it does not exist.
 */
async function openDatabase(name, schema) {
  const request = indexedDB.open(name, schema?.version);
  request.onupgradeneeded = () => {
    const upgrade = /** @type {IDBTransaction} */ (request.transaction);
    if (!schema) return upgrade.abort();
    for (const {name, keyPath, keyPathArray, autoIncrement, indexes} of schema.stores) {
      const store = upgrade.objectStoreNames.contains(name) ? upgrade.objectStore(name) : upgrade.db.createObjectStore(name, {keyPath: keyPathArray ?? keyPath, autoIncrement});
      for (const index of indexes) {
        if (!store.indexNames.contains(index.name)) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? '', index);
      }
    }
  };
  try {
    return await resultOf(request);
  } catch (error) {
    if (!schema && request.error?.name === 'AbortError') return null;
    if (request.error?.name === 'VersionError') return openDatabase(name);
    throw error;
  }
}

/** @param {{keyPath: string | string[] | null}} source */
const keyPathOf = ({keyPath}) => Array.isArray(keyPath) ? {keyPathArray: keyPath} : {keyPath: keyPath ?? undefined};

/**
 * @param {IDBDatabase} db
 * @returns {DatabaseSchema}
 */
function schemaOf(db) {
  const stores = Array.from(db.objectStoreNames, name => db.transaction(name).objectStore(name));
  return {version: db.version, stores: stores.map(store => ({
    name: store.name, autoIncrement: store.autoIncrement, ...keyPathOf(store),
    indexes: Array.from(store.indexNames, name => store.index(name)).map(index => ({name: index.name, ...keyPathOf(index), multiEntry: index.multiEntry, unique: index.unique})),
  }))};
}

/**
 * Reads in batches, so that a large store is given up early.
 * @param {IDBDatabase} db
 * @param {string} name
 */
async function* recordsOf(db, name) {
  const batch = 100;
  for (let range = null; ;) {
    const store = db.transaction(name).objectStore(name);
    /** @type {[IDBValidKey[], unknown[]]} */
    const [keys, values] = await Promise.all([resultOf(store.getAllKeys(range, batch)), resultOf(store.getAll(range, batch))]);
    yield* keys.map((key, i) => ({key, value: values[i]}));
    if (keys.length < batch) return;
    range = IDBKeyRange.lowerBound(keys.at(-1), true);
  }
}

/**
 * @param {'key' | 'value'} field
 * @param {unknown} value
 * @param {number} mostBytes
 */
const recordField = async (field, value, mostBytes) => JSON.stringify(isPlainData(value) ? {[field]: value} : {[field + 'Encoded']: await encodeValue(value, mostBytes)});

/**
 * @param {'key' | 'value'} field
 * @param {string} json
 */
async function parseRecordField(field, json) {
  const parsed = JSON.parse(json);
  return field in parsed ? parsed[field] : decodeValue(parsed[field + 'Encoded']);
}

/**
 * @param {string} database
 * @param {number} mostBytes
 * @returns {Promise<{entries: StorageEntry[], reasons: Set<string>, bytes: number}>}
 */
async function readDatabase(database, mostBytes) {
  /** @type {StorageEntry[]} */
  const entries = [];
  const reasons = new Set();
  let bytes = 0;
  let db;
  try {
    if (!(db = await openDatabase(database))) return {entries, reasons, bytes};
    entries.push({kind: 'database', database, store: '', name: '', value: JSON.stringify(schemaOf(db))});
    for (const store of db.objectStoreNames) {
      for await (const record of recordsOf(db, store)) {
        try {
          const name = await recordField('key', record.key, mostBytes), value = await recordField('value', record.value, mostBytes);
          entries.push({kind: 'record', database, store, name, value});
          if ((bytes += name.length + value.length) > mostBytes) throw new Uncopyable('size');
        } catch (error) {
          if (!(error instanceof Uncopyable) || error.reason === 'size') throw error;
          reasons.add(error.reason);
        }
      }
    }
    return {entries, reasons, bytes};
  } catch (error) {
    return {entries: [], reasons: new Set([error instanceof Uncopyable ? error.reason : 'unreadable']), bytes: 0};
  } finally {
    db?.close();
  }
}

/** @param {StorageRequest} limits */
async function readDatabases({databaseBytes = 0, originBytes = 0}) {
  const mostOmissions = 20;
  /** @type {StorageEntry[]} */
  let entries = [];
  /** @type {Omission[]} */
  const omissions = [];
  for (const {name = ''} of await indexedDB.databases()) {
    const read = await readDatabase(name, Math.min(databaseBytes, originBytes));
    originBytes -= read.bytes;
    entries = entries.concat(read.entries);
    for (const reason of read.reasons) omissions.push({reason, database: name});
  }
  return {entries, omissions: omissions.slice(0, mostOmissions)};
}

/**
 * @param {string} name
 * @param {StorageEntry[]} entries All of this database.
 */
async function writeDatabase(name, entries) {
  const schema = entries.find(entry => entry.kind === 'database');
  if (schema?.value === null) {
    const request = indexedDB.deleteDatabase(name);
    // If a page has it open, it is deleted once the page lets go.
    return new Promise(done => request.onsuccess = request.onerror = request.onblocked = done);
  }
  const records = await Promise.all(entries.filter(entry => entry.kind === 'record').map(async ({store, name, value}) => ({
    store, key: await parseRecordField('key', name), isRemoved: value === null, value: value && await parseRecordField('value', value),
  })));
  const db = await openDatabase(name, schema && JSON.parse(schema.value));
  try {
    const known = records.filter(record => db?.objectStoreNames.contains(record.store));
    if (!db || !known.length) return;
    const writing = db.transaction([...new Set(known.map(record => record.store))], 'readwrite');
    for (const {store, key} of known.filter(record => record.isRemoved)) writing.objectStore(store).delete(key);
    for (const {store, key, value} of known.filter(record => !record.isRemoved)) {
      const target = writing.objectStore(store);
      target.put(value, target.keyPath === null ? key : undefined);
    }
    await new Promise((resolve, reject) => {
      writing.oncomplete = resolve;
      writing.onabort = () => reject(writing.error);
    });
  } finally {
    db?.close();
  }
}
