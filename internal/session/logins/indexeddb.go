package logins

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"cdmcp-mux/internal/base/text"
)

// The most IndexedDB data that is copied, as JSON. More than this is an application's cache, and no login.
const (
	maxDatabaseBytes = 4 << 20
	maxOriginBytes   = 16 << 20
)

// database is an IndexedDB database in Playwright's format. Without its name and records, it is the value of a databaseKind entry.
type database struct {
	Name    string        `json:"name"`
	Version int64         `json:"version"`
	Stores  []objectStore `json:"stores"`
}

type objectStore struct {
	Name          string `json:"name"`
	AutoIncrement bool   `json:"autoIncrement"`
	keyPath
	Records []record `json:"records"`
	Indexes []index  `json:"indexes"`
}

type index struct {
	Name string `json:"name"`
	keyPath
	MultiEntry bool `json:"multiEntry"`
	Unique     bool `json:"unique"`
}

type keyPath struct {
	Path  *string  `json:"keyPath,omitempty"`
	Paths []string `json:"keyPathArray,omitempty"`
}

// record has a key and a value, each either as plain JSON or in the encoding that js/values.js describes.
type record struct {
	recordKey
	recordValue
}

// recordKey is the name of a recordKind entry.
type recordKey struct {
	Key        json.RawMessage `json:"key,omitempty"`
	KeyEncoded json.RawMessage `json:"keyEncoded,omitempty"`
}

// recordValue is the value of a recordKind entry.
type recordValue struct {
	Value        json.RawMessage `json:"value,omitempty"`
	ValueEncoded json.RawMessage `json:"valueEncoded,omitempty"`
}

func (p keyPath) isInline() bool { return p.Path != nil || p.Paths != nil }

// keyIn returns the key that a plain value holds, or nil.
func (p keyPath) keyIn(value json.RawMessage) json.RawMessage {
	if p.Path != nil {
		for name := range strings.FieldsFuncSeq(*p.Path, func(r rune) bool { return r == '.' }) {
			value = decode[map[string]json.RawMessage](string(value))[name]
		}
		return value
	}
	var parts []json.RawMessage
	for _, path := range p.Paths {
		part := keyPath{Path: &path}.keyIn(value)
		if parts = append(parts, part); part == nil {
			return nil
		}
	}
	return json.RawMessage(encode(parts))
}

// schema is the value of the database's entry.
func (db database) schema() Entry {
	stores := []objectStore{}
	for _, store := range db.Stores {
		store.Records, store.Indexes = []record{}, append([]index{}, store.Indexes...)
		stores = append(stores, store)
	}
	return Entry{value: encode(database{Version: db.Version, Stores: stores})}
}

func (s State) addDatabase(place Place, db database) error {
	if db.Version < 1 {
		return errors.New("without a version")
	}
	entries, size := State{{kind: databaseKind, place: place, database: db.Name}: db.schema()}, 0
	for _, store := range db.Stores {
		for i, r := range store.Records {
			if r.Key == nil && r.KeyEncoded == nil && store.isInline() {
				if r.Key = store.keyIn(r.Value); r.Key == nil { // the browser finds the key; this one only tells the records apart
					r.Key = json.RawMessage(encode(fmt.Sprint("record ", i)))
				}
			}
			if r.Key == nil && r.KeyEncoded == nil || r.Value == nil && r.ValueEncoded == nil {
				return fmt.Errorf("whose store %q has a record without a key or a value", store.Name)
			}
			name, value := encode(r.recordKey), encode(r.recordValue)
			entries[Key{kind: recordKind, place: place, database: db.Name, store: store.Name, name: name}] = Entry{value: value}
			size += len(name) + len(value)
		}
	}
	if size > maxDatabaseBytes {
		entries = State{omission{Reason: "size", Database: db.Name}.key(place): {}}
	}
	s.apply(diff(nil, entries))
	return nil
}

func databaseOf(key Key, entry Entry) database {
	db := decode[database](entry.value)
	db.Name = key.database
	return db
}

// addRecord drops a record whose store another session has removed.
func (o *origin) addRecord(key Key, entry Entry) {
	for _, db := range o.IndexedDB {
		for i, store := range db.Stores {
			if db.Name == key.database && store.Name == key.store {
				db.Stores[i].Records = append(db.Stores[i].Records, record{decode[recordKey](key.name), decode[recordValue](entry.value)})
			}
		}
	}
}

// dropInlineKeys removes the keys that their records hold, which Playwright would fail to store.
func (o *origin) dropInlineKeys() {
	for _, db := range o.IndexedDB {
		for _, store := range db.Stores {
			for i := 0; store.isInline() && i < len(store.Records); i++ {
				store.Records[i].recordKey = recordKey{}
			}
		}
	}
}

// omission is the page script's account of IndexedDB data that it has left out.
type omission struct {
	Reason   string `json:"reason"` // "size" and "unreadable" are of a whole database; "key" and "type" are of a record
	Database string `json:"database"`
}

func (o omission) isOfWholeDatabase() bool { return o.Reason == "size" || o.Reason == "unreadable" }

func (o omission) key(place Place) Key {
	db := fmt.Sprintf("the IndexedDB database %q", text.Cut(o.Database, 80, "…"))
	return Key{kind: omissionKind, place: place, name: map[string]string{
		"size":       fmt.Sprintf("%s, as the limit is %d MB for a database and %d MB for an origin", db, maxDatabaseBytes>>20, maxOriginBytes>>20),
		"unreadable": db + ", which could not be read",
		"key":        "a non-extractable key in " + db,
		"type":       "a value in " + db + " that cannot leave the browser, such as a file handle",
	}[o.Reason]}
}
