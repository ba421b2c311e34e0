package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAVerdictGivesItsEvidence(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/status/{code}": answerWithStatus, "/": `<p id="out"></p>
		<button>Inert</button> <button onclick="out.textContent = 'x'">Writes</button> <button onclick="fetch('/status/200')">Sends</button>
		<button onclick="out.textContent = 'y'; fetch('/status/500'); fetch('http://nowhere.invalid').catch(() => {}); throw new Error('bug')">Breaks</button>
		<button onclick="fetch('/status/429')">Hurries</button> <label><input type="checkbox"> Box</label> <input id="field" aria-label="Field">
		<button onclick="field.value = 'set'">Sets</button> <details><summary>More</summary>Text</details>
		<button popovertarget="pop">Pops</button><p id="pop" popover style="inset: auto 0 0 auto">Popover</p> <button onclick="window.scrollTo(0, 20)">Scrolls</button>
		<button onclick="document.title = 'Named'">Names</button>
		<form><input required aria-label="Needed"><button>Submit</button></form> <input type="file" aria-label="Attach">
		<a href="/status/204">Empty</a> <a href="http://nowhere.invalid/">Dead</a><div style="height: 2000px"></div>`})
	c := connect(t)
	c.open(site.URL)
	const unchanged = "uncertain - the event was delivered, and nothing on the page changed"
	for _, row := range [][2]string{
		{"Inert", unchanged},
		{"Writes", "succeeded - DOM changed"},
		{"Sends", "succeeded - it sent 1 request, and the page shows no change"},
		{"Breaks", "succeeded - DOM changed; 1 new console error; 2 failed requests"},
		{"Hurries", "blocked - a request got HTTP 429, Retry-After: 120; 1 failed request"},
		{"Box", "succeeded - value changed"},
		{"Field", `succeeded - focus moved to textbox "Field"`},
		{"Sets", "succeeded - value changed"},
		{"More", "succeeded - DOM changed"},
		{"Pops", "succeeded - DOM changed"},
		{"Names", "succeeded - DOM changed"},
		{"Scrolls", "succeeded - scrolled"},
		{"Attach", "succeeded - it asks for a file (use upload_file)"},
		{"Submit", `uncertain - the form was not sent, because a field is invalid: textbox "Needed": "Please fill out this field."`},
		{"Empty", unchanged},
		{"Dead", "uncertain - the page that it leads to did not load: net::ERR_NAME_NOT_RESOLVED; 1 failed request"},
	} {
		c.row(row[0], func(t *testing.T, c *client) {
			assert.Equal(t, "Verdict: "+row[1], lastLine(c.ok("click", args{"uid": c.uid(`"` + row[0] + `"`)})))
		})
	}
}

func TestAnEarlierEditIsNotTheNextActionsEffect(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<input aria-label="Field"><button>Dead</button>`)
	c.fill("succeeded", "Field", "one")
	c.click("uncertain", "Dead")
	c.fill("succeeded", "Field", "two")
	c.press("uncertain", "Enter")
	c.act("succeeded", "type_text", args{"text": "s"})
	c.press("uncertain", "Enter")
	c.act("succeeded", "type_text", args{"text": "s"})
	c.click("uncertain", "Dead")
}

func TestARefusedSignInIsNoSuccess(t *testing.T) {
	t.Parallel()
	const (
		check = `<p id="out"></p><script>function check() {
			if (secret.value === 'right') document.body.innerHTML = '<h1>Inbox</h1>'; else out.textContent += 'Wrong. ';
			return false }</script>`
		password = `<input id="secret" type="password" aria-label="Secret"><button type="button" onclick="out.textContent = 'Hint'">Help</button>`
		still    = "uncertain - the page still asks for a login"
	)
	pages := []struct{ name, verdict, content string }{
		{"form", still, `<form onsubmit="return check()">` + password + `<button>Sign in</button></form>`},
		{"formless", still, `<div onkeydown="event.key === 'Enter' && event.target === secret && check()">` + password + `<button onclick="check()">Sign in</button></div>`},
		{"wordy", still, `<form onsubmit="out.textContent = 'No. '.repeat(+(secret.value !== 'right') * 25); return check()">` + password + `<button>Sign in</button></form><p>Welcome to the staff pages.</p>`},
		{"code", "uncertain - the page still asks for a second factor", `<form onsubmit="return check()">` +
			strings.Replace(password, `type="password"`, `autocomplete="one-time-code"`, 1) + `<button>Sign in</button></form>`},
		{"posted", "needs_human - the page still asks for a login", `<form method="post" onsubmit="return secret.value !== 'right' || check()">` + password + `<button>Sign in</button></form>`},
	}
	all := routes{"/steps": `<h1>Sign in</h1><form onsubmit="this.firstChild.type = 'password'; return false"><input type="email" aria-label="Who"><button>Next</button></form>`}
	for _, page := range pages {
		all["/"+page.name] = page.content + check
	}
	site, c := serve(t, all), connect(t)
	for _, page := range pages {
		c.row(page.name, func(t *testing.T, c *client) {
			for _, send := range []func() string{
				func() string { return c.ok("click", args{"uid": c.uid(`button "Sign in"`)}) },
				func() string { return c.ok("press_key", args{"key": "Enter"}) },
			} {
				c.visit("needs_human", site.URL+"/"+page.name)
				c.fill("succeeded", `"Secret"`, "wrong")
				c.click("succeeded", "Help")
				c.click("succeeded", `"Secret"`)
				assert.Contains(t, lastLine(send()), page.verdict)
				c.fill("succeeded", `"Secret"`, "right")
				assert.Contains(t, lastLine(send()), "succeeded")
			}
		})
	}
	c.visit("needs_human", site.URL+"/steps")
	c.fill("succeeded", "Who", "ann@example.test")
	c.click("succeeded", "Next")
}

func TestACodeThatThePageSendsByItselfCanBeRefused(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<input aria-label="Code" autocomplete="one-time-code" oninput="setTimeout(() => verify.click(), 50)">
		<button id="verify" onclick="out.textContent = 'Wrong code'">Verify</button><p id="out"></p>`)
	assert.Contains(t, c.fill("uncertain", `"Code"`, "123456"), "the page still asks for a second factor")
}

func TestWallsAreToldFromMentions(t *testing.T) {
	t.Parallel()
	const (
		login     = `<form><input name="user" aria-label="User"><input type="password" aria-label="Password"><button>Sign in</button></form>`
		providers = `<button>Continue with Google</button><button>Continue with SSO</button>`
		captcha   = `<div class="g-recaptcha" style="height: 70px"></div>`
	)
	article := "<p>" + strings.Repeat("Tea is grown on hills, and picked by hand. ", 30)
	pages := []struct{ name, verdict, content string }{
		{"login", "needs_human - the page asks for a login", "<h1>Welcome</h1>" + login},
		{"email-first", "needs_human - the page asks for a login", `<h1>Sign in</h1><form><input type="email"><button>Next</button></form>`},
		{"modal", "needs_human - the page asks for a login", article + "<dialog id=d>" + login + "</dialog><script>d.showModal()</script>"},
		{"shadowed", "needs_human - the page asks for a login", strings.Replace(login, "<form>", `<form><input type="hidden" name="querySelector"><input type="hidden" name="matches">`, 1)},
		{"sso", "needs_human - the page asks for a login", "<h1>Sign in to continue</h1>" + providers},
		{"sso-link", "needs_human - the page asks for a login", `<h1>Acme</h1><a href="/oauth">Log in with Acme ID</a>`},
		{"sso-modal", "needs_human - the page asks for a login", article + "<dialog id=d><h2>Sign in</h2>" + providers + "</dialog><script>d.showModal()</script>"},
		{"sso-essay", "succeeded", "<h1>Sign in with Google, explained</h1><main><div>" + providers + "</div>" + article + "</main>"},
		{"sso-margin", "succeeded", "<header><button>Sign in with Google</button></header><h1>Tea</h1>"},
		{"sso-done", "succeeded", `<h1>Login complete</h1><button>Continue with the tour</button><a href="/code">GitHub</a>`},
		{"code", "needs_human - the page asks for a second factor", `<form><input autocomplete="one-time-code"><button>Go on</button></form>`},
		{"authenticator", "needs_human - the page asks for a second factor", `<h1>Two-factor authentication</h1><form><label>Code <input name="otp"></label></form>`},
		{"widget", "needs_human - the page shows a CAPTCHA", "<h1>One moment</h1>" + captcha},
		{"robot", "needs_human - the page shows a CAPTCHA", `<label><input type="checkbox"> I'm not a robot</label>`},
		{"denied", "blocked - the site shows a block page", "<title>Access denied</title><h1>Sorry, you have been blocked</h1>"},
		{"essay", "succeeded", "<h1>How CAPTCHAs verify you are human</h1><p>Access denied. Too many requests. Enter the verification code." + article},
		{"note", "succeeded", "<h1>News</h1><p>We have removed the CAPTCHA from our login."},
		{"margin", "succeeded", "<h1>Tea</h1><p>Short.</p><aside>" + login + "</aside>"},
		{"box", "succeeded", "<h1>Tea</h1>" + article + "<div>" + login + "</div>"},
		{"comments", "succeeded", article + "<form><textarea></textarea>" + captcha + "</form>"},
		{"hidden", "succeeded", "<h1>Tea</h1><div hidden>" + login + "</div>"},
		{"register", "succeeded", `<h1>Register</h1><form><input type="email"><input type="password"><input type="password"></form>`},
		{"coupon", "succeeded", `<h1>Basket</h1><form><label>Coupon code <input name="code"></label></form>`},
	}
	all := routes{"/status/{code}": answerWithStatus, "/basic": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="staff"`)
		w.WriteHeader(http.StatusUnauthorized)
	}, "/": `<a href="/page/login">Account</a><button onclick="d.showModal()">Like</button><dialog id="d">` + login + "</dialog>" + article}
	for _, page := range pages {
		all["/page/"+page.name] = page.content
	}
	site, c := serve(t, all), connect(t)
	for _, page := range pages {
		c.row(page.name, func(t *testing.T, c *client) {
			assert.Contains(t, c.ok("navigate_page", args{"url": site.URL + "/page/" + page.name}), "\nVerdict: "+page.verdict)
		})
	}
	assert.Contains(t, c.visit("blocked", site.URL+"/status/429"), "HTTP 429, Retry-After: 120")
	assert.Contains(t, c.visit("needs_human", site.URL+"/basic"), "HTTP 401")

	c.visit("succeeded", site.URL)
	c.click("needs_human", "Like")
	c.press("succeeded", "Escape")
	c.click("needs_human", "Account")
	c.fill("succeeded", `"User"`, "an agent that has the credentials is not stopped")
}

func TestAScriptLinkThatReplacesTheDocumentHasChangedIt(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{"/": `<a href="javascript:'<h1>Replaced</h1>'">Go</a>`}).URL)
	assert.Contains(t, c.ok("click", args{"uid": c.uid(`link "Go"`)}), "Verdict: succeeded - DOM changed")
	c.uid(`heading "Replaced"`)
}
