package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALoginInAnyStorageIsKeptExportedAndImported(t *testing.T) {
	t.Parallel()
	m, stores := newMux(t), map[string]string{"indexedDB": "ada", "sessionStorage": "grace", "localStorage": "edsger"}
	site, _ := openIDSite(t)
	first := m.connect(t, "--session=first")
	for store, user := range stores {
		first.signInWithOpenID(site.URL+"/app/"+store, user)
	}
	assert.Contains(t, m.succeeds(t, "login", "--from", "first"), "127.0.0.1: 0 cookies, 1 localStorage item, 1 sessionStorage item, 1 IndexedDB record")
	require.NoError(t, first.Leave())
	knowsAll := func(c *client) {
		t.Helper()
		for store, user := range stores {
			assert.Equal(t, user, c.at(site.URL+"/app/"+store).text("greet()"), store)
		}
		assert.Equal(t, "1", c.eval("localStorage.length"), "nothing of ours is left there")
	}
	knowsAll(m.connect(t))

	file := filepath.Join(m.Home, "logins.json")
	m.succeeds(t, "login", "--export", file)
	m.succeeds(t, "logout", "127.0.0.1")
	after := m.connect(t)
	for store := range stores {
		assert.Equal(t, "guest", after.at(site.URL+"/app/"+store).text("greet()"), store)
	}
	m.succeeds(t, "login", "--import", file)
	m.succeeds(t, "stop")
	knowsAll(m.connect(t))
	knowsAll(m.connect(t, "--storage=shared"))
	assert.NotContains(t, m.stored(t), "access of")
}

// oddValues stores what JSON cannot hold, and describes what it finds.
const oddValues = `<script>
const settle = request => new Promise((resolve, reject) => { request.onsuccess = () => resolve(request.result); request.onerror = reject; });
function database() {
  const request = indexedDB.open('auth', 3);
  request.onupgradeneeded = () => {
    request.result.createObjectStore('users', {keyPath: 'account.id'}).createIndex('byName', 'name', {unique: true});
    request.result.createObjectStore('values');
  };
  return settle(request);
}
const table = async (name, mode) => (await database()).transaction(name, mode).objectStore(name);
async function save(values) {
  await settle((await table('users', 'readwrite')).put({account: {id: 7}, name: 'ada'}));
  for (const [key, value] of Object.entries(values)) await settle((await table('values', 'readwrite')).put(value, [key, 1]));
}
const read = async key => settle((await table('values')).get([key, 1]));
const user = async () => (await settle((await table('users')).index('byName').get('ada')))?.account.id;
const newKey = extractable => crypto.subtle.generateKey({name: 'HMAC', hash: 'SHA-256'}, extractable, ['sign']);
const signWith = async key => String(new Uint8Array(await crypto.subtle.sign('HMAC', key, new Uint8Array(1))));
</script>`

func TestIndexedDBTravelsToPlaywrightAndBack(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{"/": oddValues})
	c := m.connect(t, "--session=first").at(site.URL)
	c.eval(`save({odd: {when: new Date(5), bytes: new Uint8Array([1, 2]), big: 3n, none: undefined, map: new Map([[1, new Set([2])]])}}).then(() => 1)`)
	m.succeeds(t, "login", "--from", "first")
	ours, theirs := filepath.Join(m.Home, "ours.json"), filepath.Join(m.Home, "theirs.json")
	m.succeeds(t, "login", "--export", ours)

	const describe = `Promise.all([user(), read('odd')]).then(([id, v]) => [id, v.when.getTime(), v.bytes.join('+'), typeof v.big, 'none' in v, v.map.get(1).has(2)].join())`
	const described = "7,5,1+2,bigint,true,true"
	playwright := exec.CommandContext(bounded(t), "node", filepath.Join("testdata", "storagestate.js"), m.connect(t, "--isolated").cdpURL(), site.URL, describe, ours, theirs)
	playwright.Env = m.Env
	ran := finish(t, playwright)
	require.Equal(t, described+"\n", ran.stdout, ran.stderr)

	m.succeeds(t, "logout", site.URL)
	assert.Contains(t, m.succeeds(t, "login", "--import", theirs), "2 IndexedDB records")
	assert.Equal(t, described, m.connect(t).at(site.URL).text(describe))
}

func TestAnEmbeddedFramesLoginIsCopiedToThatFrameOnly(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{
		"/":          `<iframe src="{{other}}/widget"></iframe>`,
		"/in":        `<iframe src="{{other}}/widget/in"></iframe>`,
		"/widget":    `<script>document.write('<p>Tokens: ', localStorage.token, ' and ', sessionStorage.token)</script>`,
		"/widget/in": `<script>localStorage.token = 'lasting'; sessionStorage.token = 'brief'</script><p>Welcome`,
	})
	m.connect(t, "--session=first").at(site.URL+"/in").ok("wait_for", args{"text": []string{"Welcome"}})
	assert.Contains(t, m.succeeds(t, "login", "--from", "first"), "localhost: 0 cookies, 1 localStorage item, 1 sessionStorage item")
	file := filepath.Join(m.Home, "logins.json")
	m.succeeds(t, "login", "--export", file)
	m.succeeds(t, "login", "--import", file, "--profile=other")

	for _, c := range []*client{m.connect(t), m.connect(t, "--profile=other")} {
		assert.Contains(t, c.at(site.URL).ok("wait_for", args{"text": []string{"Tokens"}}), "Tokens: lasting and brief")
		assert.Contains(t, c.at(site.Other+"/widget").snapshot(), "Tokens: undefined and undefined")
	}
	m.succeeds(t, "logout", "127.0.0.1")
	assert.Contains(t, m.connect(t).at(site.URL).ok("wait_for", args{"text": []string{"Tokens"}}), "Tokens: undefined and undefined")
}

func TestWhatCannotBeCopiedIsNamedWithItsRemedy(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{
		"/": oddValues, "/wall": signInForm,
		"/bound": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Secure-Session-Registration", `(ES256); path="/register"; challenge="1"`)
			html("<p>Welcome")(w, r)
		},
	})
	c := m.connect(t, "--session=first").at(site.Other + "/bound").at(site.URL)
	signature := c.text(`(async () => {
		await save({open: await newKey(true), sealed: await newKey(false), file: new File(['text'], 'a.txt'), text: '\ud800<'});
		const cache = indexedDB.open('cache');
		cache.onupgradeneeded = () => cache.result.createObjectStore('pages').put('x'.repeat(5e6), 1);
		await settle(cache);
		return signWith(await read('open'));
	})()`)

	kept := m.succeeds(t, "login", "--from", "first")
	assert.Contains(t, kept, "127.0.0.1: 0 cookies, 0 localStorage items, 4 IndexedDB records")
	assert.Regexp(t, "Not copied from "+site.URL+`: a non-extractable key in the IndexedDB database "auth"\..*--storage=shared`, kept)
	assert.Contains(t, kept, `the IndexedDB database "cache", as the limit is 4 MB`)
	assert.Regexp(t, "Not copied from "+site.Other+`: the key of its device-bound session.*--storage=shared`, kept)

	later := m.connect(t).at(site.URL)
	assert.Equal(t, signature, later.text("read('open').then(signWith)"))
	assert.Equal(t, "a.txt,text,true", later.text(`Promise.all([read('file'), read('text')]).then(async ([f, text]) => [f.name, await f.text(), text === '\ud800<'].join())`))
	assert.Contains(t, later.act("needs_human", "navigate_page", args{"url": site.URL + "/wall"}), "a non-extractable key")
	assert.Contains(t, later.act("needs_human", "navigate_page", args{"url": site.Other + "/wall"}), "device-bound session")

	// The remedy works.
	inProfile := m.connect(t, "--storage=shared").at(site.URL)
	signature = inProfile.text("newKey(false).then(async sealed => (await save({sealed}), signWith(sealed)))")
	require.NoError(t, inProfile.Leave())
	m.succeeds(t, "stop")
	assert.Equal(t, signature, m.connect(t, "--storage=shared").at(site.URL).text("read('sealed').then(signWith)"))
}
