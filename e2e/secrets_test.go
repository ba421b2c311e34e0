package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pquerna/otp/totp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// storedPassword has characters that each encoding escapes in its own way. passwordTraces finds what they all leave alone.
	storedPassword = `Zq7x "thé" &\/+%~Wk9v`
	passwordTraces = `(?i)zq7x|wk9v`
	totpSeed       = "JBSWY3DPEHPK3PXPJBSWY3DP"

	// keepsInput makes window.got all that the document's fields have received.
	keepsInput   = `<script>got = ''; addEventListener('input', event => got += event.data)</script>`
	passwordForm = `<title>Sign in</title><form method="post"><input aria-label="User" name="user"><input aria-label="Password" name="password" type="password">
		<button>Sign in</button></form>` + keepsInput
	// codeBoxes moves the focus on at each digit's key.
	codeBoxes = `<title>Two-factor</title><form method="post" action="/code" onkeyup="/^\d$/.test(event.key) && event.target.nextElementSibling.focus()">
		<input aria-label="Code" name="digit" maxlength="1" autocomplete="one-time-code"><input name="digit" maxlength="1"><input name="digit" maxlength="1">
		<input name="digit" maxlength="1"><input name="digit" maxlength="1"><input name="digit" maxlength="1"><button>Verify</button></form>`
)

// under returns the site's URL with a name below localhost as its host.
func (s site) under(name string) string {
	return strings.Replace(s.Other, "localhost", name+".localhost", 1)
}

// secretsMux has secrets for shop.localhost. A daemon masks them in all its sessions, so it is not the shared one.
func secretsMux(t *testing.T) *mux {
	m := newMux(t)
	m.storeSecret(t, storedPassword+"\r\n", "password", "--site=shop.localhost,shop.example")
	m.storeSecret(t, "jbsw y3dp ehpk 3pxp jbsw y3dp\n", "code", "--site=shop.localhost", "--totp")
	return m
}

func TestAnAgentSignsInWithSecrets(t *testing.T) {
	t.Parallel()
	codes := make(chan string, 10)
	m, shop := secretsMux(t), serve(t, routes{
		"GET /login": passwordForm,
		"POST /login": func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, []string{"ann", storedPassword}, []string{r.FormValue("user"), r.FormValue("password")})
			html(codeBoxes)(w, r)
		},
		"POST /code": func(w http.ResponseWriter, r *http.Request) {
			assert.NoError(t, r.ParseForm())
			code := strings.Join(r.Form["digit"], "")
			assert.True(t, totp.Validate(code, totpSeed))
			codes <- code
			html("<h1>Welcome with "+code+"</h1>")(w, r)
		},
		"/prompt": `<button onclick="got = prompt('Password?')">Ask</button>`,
		"/staff":  behindLogin(html("<h1>Staff</h1>")),
	}).under("id.shop")
	const welcome = "Welcome with <secret:code>"

	c := m.connect(t, "--session=signer")
	assert.Contains(t, c.act("needs_human", "new_page", args{"url": shop + "/login"}), "{{secret:code}} (a one-time code), {{secret:password}}")
	c.act("succeeded", "fill_form", args{"elements": []args{{"uid": "User", "value": "ann"}, {"uid": "Password", "value": "{{secret:password}}"}}})
	assert.Regexp(t, "second factor.*{{secret:code}}", c.click("needs_human", `button "Sign in"`))
	c.ok("click", args{"uid": "Code"})
	c.act("succeeded", "type_text", args{"text": "{{secret:code}}"})
	assert.NotRegexp(t, `value="\d"`, c.snapshot(), "the boxes do not spell the code")
	assert.Contains(t, c.click("succeeded", `button "Verify"`), welcome)
	assert.NotContains(t, m.stored(t), `"`+receive(t, codes)+`"`)

	sh := m.terminal(t)
	exported := m.succeeds(t, "history", "--session=signer", "--batch=-")
	assert.Contains(t, exported, "{{secret:password}}")
	sh.env = []string{"VALUE_1=ann"}
	assert.Contains(t, sh.feed(exported, "batch").stdout, welcome, "the journal replays without the values")

	steps := []string{"open " + shop + "/login", "fill User ann", "fill Password {{secret:password}}", `click "Sign in"`, "fill Code ''", "type {{secret:code}}", "click Verify", "snap"}
	assert.Contains(t, c.act("succeeded", "run_steps", args{"steps": steps}), welcome, "a sign-in does not stop steps that go on to sign in")
	writeFile(t, m.State(), "scenarios/shop.batch", strings.Join(steps, "\n"))
	assert.Contains(t, c.act("succeeded", "run_scenario", args{"name": "shop"}), welcome)
	assert.Contains(t, sh.run("batch", filepath.Join(m.State(), "scenarios/shop.batch")), welcome)

	c.open(shop + "/login")
	c.ok("click", args{"uid": "User"})
	assert.Regexp(t, "second factor", c.ok("type_text", args{"text": "ann\t{{ secret:PASSWORD }}", "submitKey": "Enter"}))

	c.open(shop + "/prompt")
	c.ok("click", args{"uid": "Ask"})
	c.act("succeeded", "handle_dialog", args{"action": "accept", "promptText": "{{secret:password}}"})
	assert.Equal(t, `"<secret:password>"`, c.eval("got"))

	m.storeSecret(t, "", "staff", "--site=shop.localhost", `--command=printf 'open:%s\r\nuser: ada\n' sesame`)
	assert.Contains(t, c.visit("needs_human", shop+"/staff"), "{{secret:staff}}")
	sh.run("open", shop+"/staff", "--expect=needs_human")
	assert.Contains(t, sh.run("dialog", "accept", "ada:{{secret:staff}}"), "Staff")
	assert.NotContains(t, readFile(t, filepath.Join(m.State(), "secrets.json")), "open:sesame")
	assert.NotRegexp(t, passwordTraces+"|sesame", m.stored(t))
}

func TestASecretIsTypedOnlyWhereItBelongs(t *testing.T) {
	t.Parallel()
	m := secretsMux(t)
	s := serve(t, routes{
		"/login": passwordForm, "/staff": behindLogin(html("")), "/prompt": `<script>onclick = () => got = prompt('Password?')</script><button>Ask</button>`,
		"/framed": func(w http.ResponseWriter, r *http.Request) {
			html(fmt.Sprintf(`<input aria-label="Outer" onkeydown="%s"><iframe src="%s" %s></iframe>`, r.FormValue("onkey"), r.FormValue("src"), r.FormValue("with"))+keepsInput)(w, r)
		},
	})
	shop, other := s.under("shop"), s.under("myshop")
	fill := func(name string) args { return args{"uid": "Password", "value": "{{secret:" + name + "}}"} }
	typing := args{"text": "{{secret:password}}"}
	const wrongSite = "nothing was typed: the secret password is only for shop.localhost, shop.example, and this frame is from myshop.localhost"
	c := m.connect(t)
	// typedInto returns what the document of a field has received.
	typedInto := func(field string) string {
		return find(t, "```json\n(.*)", c.ok("evaluate_script", args{"function": "() => got", "args": []string{field}}))
	}

	assert.NotContains(t, c.act("needs_human", "new_page", args{"url": other + "/login"}), "{{secret:")
	assert.Contains(t, c.fails("fill", fill("password")), wrongSite)
	c.ok("click", args{"uid": "User"})
	assert.Contains(t, c.fails("type_text", args{"text": "ann\t{{secret:password}}"}), wrongSite)
	c.holds("got", "")
	for _, path := range []string{"/staff", "/prompt"} {
		c.ok("navigate_page", args{"url": other + path})
		if path == "/prompt" {
			c.ok("click", args{"uid": "Ask"})
		}
		assert.Contains(t, c.fails("handle_dialog", args{"action": "accept", "promptText": "ada:{{secret:password}}"}), wrongSite)
	}
	c.ok("handle_dialog", args{"action": "dismiss"})

	c.ok("navigate_page", args{"url": shop + "/framed?onkey=frames[0].focus()&src=" + other + "/login"})
	assert.Contains(t, c.fails("fill", fill("password")), wrongSite, "a frame counts, not the page around it")
	c.ok("click", args{"uid": "Password"})
	assert.Contains(t, c.fails("type_text", typing), wrongSite)
	assert.Contains(t, c.fails("fill", args{"uid": "Outer", "value": "{{secret:password}}"}), "lost the focus")
	c.ok("click", args{"uid": "Outer"})
	assert.Contains(t, c.fails("type_text", typing), "the focus has moved, and the rest was not typed")
	assert.Equal(t, `""`, typedInto("Password"))

	c.ok("navigate_page", args{"url": shop + "/framed?with=sandbox=allow-scripts&src=" + shop + "/login"})
	assert.Contains(t, c.fails("fill", fill("password")), "this frame has no site of its own")
	c.ok("navigate_page", args{"url": other + "/framed?src=" + shop + "/login"})
	c.act("succeeded", "fill", fill("password"))
	assert.Equal(t, `"<secret:password>"`, typedInto("Password"))

	// This command waits for a file, so that the page can navigate between the check and the typing.
	began, goOn := filepath.Join(m.Home, "began"), filepath.Join(m.Home, "go-on")
	m.storeSecret(t, "", "slow", "--site=shop.localhost", "--command=mkfifo go-on; touch began; cat go-on")
	leave := newGate("")
	leaving := serve(t, routes{"/leave": leave, "/": passwordForm + `<script>setTimeout(() => fetch('/leave').then(() => location = '` + other + `/login'))</script>`})
	c.ok("navigate_page", args{"url": leaving.under("shop")})
	filling := c.later(bounded(t), "fill", fill("slow"))
	eventually(t, "the command runs", func() bool { _, err := os.Stat(began); return err == nil })
	leave.open()
	eventually(t, "the page has left", func() bool { return c.session().Pages[0].URL == other+"/login" })
	require.NoError(t, os.WriteFile(goOn, []byte("too-late"), 0o600))
	assert.Contains(t, receive(t, filling).Text, "Error: the element's document is gone")
	c.holds("got", "")

	for cause, flag := range map[string]string{"--no-secrets": "--no-secrets", "--loginSites": "--loginSites=bank.example", "needs HTTPS": "--proxyServer=" + s.URL} {
		limited, url := m.connect(t, flag), shop
		if cause == "needs HTTPS" {
			url = "http://shop.example"
		}
		assert.NotContains(t, limited.act("needs_human", "new_page", args{"url": url + "/login"}), "{{secret:")
		assert.Regexp(t, "nothing was typed: .*"+cause, limited.fails("fill", fill("password")))
		limited.holds("got", "")
	}

	c.ok("navigate_page", args{"url": shop + "/login"})
	assert.Regexp(t, `nothing was typed: there is no secret "pasword".*This site has .*{{secret:password}}`,
		c.fails("fill_form", args{"elements": []args{{"uid": "User", "value": "ann"}, fill("pasword")}}))
	assert.Regexp(t, `nothing was done.*no secret "pasword"`, c.fails("run_steps", args{"steps": []string{"fill User ann", "fill Password {{secret:pasword}}"}}))
	assert.Contains(t, c.fails("fill", args{"uid": `button "Sign in"`, "value": "{{secret:password}}"}), "is not a text field")
	for cause, flags := range map[string][]string{
		"it ended with exit status 3":  {"--command=echo hunter2; echo hunter2 >&2; exit 3"},
		"its program was not found":    {"--command=no-such-manager read"},
		"the value is empty":           {"--command=true"},
		"it printed more than 64 KB":   {"--command=yes hunter2"},
		"the seed is missing or too":   {"--command=echo hunter2", "--totp"},
		"it did not finish within 200": {"--command=tail -f " + began + " | cat", "--timeout=200ms"},
	} {
		m.storeSecret(t, "", append([]string{"broken", "--site=shop.localhost"}, flags...)...)
		failure := c.fails("fill", fill("broken"))
		assert.Contains(t, failure, "nothing was typed: the command of the secret broken failed: "+cause)
		assert.NotContains(t, failure, "hunter2")
	}
	c.holds("got", "")
	eventually(t, "the hung command's children have ended", func() bool { return len(processes(t, "tail -f "+began)) == 0 })
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	t.Parallel()
	m, s := secretsMux(t), serve(t, routes{
		"/echo": func(w http.ResponseWriter, r *http.Request) {
			assert.NoError(t, json.NewEncoder(w).Encode(args{"said": r.FormValue("said")}))
		},
		"/": `<input aria-label="Key" onchange="show(this.value)"><table><tr><th>Key<th>Use<tr><td id="cell">-<td>All</table><script>
			function show(value) {
				kept = [value + '!'].map(text => text.split('').join(''));
				cell.textContent = value;
				document.title = 'A title that is cut inside of the stored: ' + value;
				history.pushState(0, '', '?said=' + encodeURIComponent(value));
				console.log({value}, value);
				fetch('/echo', {method: 'POST', body: new URLSearchParams({said: value}), headers: {'X-Who': btoa('ann:' + value)}}).then(reply => reply.text());
			}</script>`,
	})
	c := m.connect(t, "--no-redactNetworkHeaders", "--debug")
	c.open(s.under("shop"))
	outputs := map[string]string{"fill": c.act("succeeded", "fill", args{"uid": "Key", "value": "{{secret:password}}"})}
	for _, tool := range strings.Fields("take_snapshot read_page list_pages list_console_messages") {
		outputs[tool] = c.ok(tool, nil)
	}
	outputs["request"] = c.detailsOf("POST", nil)
	assert.Regexp(t, `x-who:YW5uO<secret:password>`, outputs["request"])
	outputs["value"] = c.eval(`[kept, JSON.stringify(kept), location.href]`)
	outputs["error"] = c.fails("evaluate_script", args{"function": "() => { throw new Error(kept) }"})
	c.detailsOf("POST", args{"requestFilePath": "a", "responseFilePath": "a"})
	c.ok("take_snapshot", args{"filePath": "a.txt"})
	c.ok("read_page", args{"filePath": "a.md"})
	c.ok("read_page", args{"filePath": "a.csv"})
	c.ok("evaluate_script", args{"function": "() => kept", "filePath": "a.json"})
	c.ok("take_heapsnapshot", args{"filePath": "a"})
	for extension := range strings.FieldsSeq("network-request network-response txt md csv json heapsnapshot") {
		outputs[extension] = readFile(t, filepath.Join(c.dir, "a."+extension))
	}
	assert.True(t, json.Valid([]byte(outputs["heapsnapshot"])))

	stranger := m.connect(t, "--no-secrets")
	outputs["another session"] = stranger.ok("new_page", args{"url": s.URL + "/echo?said=" + base64.URLEncoding.EncodeToString([]byte(storedPassword)) + "," + totpSeed})
	assert.Contains(t, outputs["another session"], "<secret:code>")
	outputs["status"], outputs["journal"] = m.succeeds(t, "status"), m.stored(t)

	c.ok("evaluate_script", args{"function": "() => { onclick = () => alert(kept) }"})
	outputs["dialog"] = c.ok("click", args{"uid": "Key"})
	v := m.view(t)
	v.click(c.card() + "img")
	v.reads(".sheet.dialog p", "<secret:password>!")
	outputs["dashboard"] = strings.ReplaceAll(v.eval("document.body.textContent"), `\u003c`, "<")
	c.ok("handle_dialog", args{"action": "accept"})

	m.succeeds(t, "secret", "remove", "password")
	outputs["after its removal"] = c.eval("kept")
	for name, output := range outputs {
		assert.Contains(t, output, "<secret:password>", name)
		assert.Empty(t, regexp.MustCompile(passwordTraces).FindString(output), name)
	}
}
