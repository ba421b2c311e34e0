package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// tokens hands out tokens that work once. As OAuth advises, a spent token that comes back revokes the whole login.
type tokens struct {
	mu      sync.Mutex
	issued  int
	newest  map[string]string // by user
	replays int
}

func (s *tokens) issue(user string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issueLocked(user)
}

func (s *tokens) issueLocked(user string) string {
	if s.issued++; s.newest == nil {
		s.newest = map[string]string{}
	}
	s.newest[user] = fmt.Sprint(user, "-", s.issued)
	return s.newest[user]
}

// rotate returns a token's user and its successor, or "" for one that does not work.
func (s *tokens) rotate(token string) (user, next string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if user, _, _ = strings.Cut(token, "-"); user == "" {
		return "", ""
	}
	if s.newest[user] != token {
		s.replays++
		delete(s.newest, user)
		return "", ""
	}
	return user, s.issueLocked(user)
}

func (s *tokens) replayed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.replays
}

func (s *tokens) newestOf(user string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.newest[user]
}

const signInForm = `<title>Sign in</title><h1>Sign in</h1><form method="post"><input name="user" aria-label="User"><input type="password" aria-label="Password"><button>Sign in</button></form>`

// rotatingSite replaces its cookie at each visit.
func rotatingSite(t *testing.T) (site, *tokens) {
	issuer := &tokens{}
	give := func(w http.ResponseWriter, token string) {
		http.SetCookie(w, &http.Cookie{Name: "remember", Value: token, Path: "/", HttpOnly: true, MaxAge: 3600})
	}
	return serve(t, routes{
		"/in/{user}": func(w http.ResponseWriter, r *http.Request) {
			give(w, issuer.issue(r.PathValue("user")))
			html("<p>Welcome")(w, r)
		},
		"/out": func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "remember", Path: "/", MaxAge: -1})
			html("<p>Goodbye")(w, r)
		},
		"/": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			if cookie, err := r.Cookie("remember"); err == nil {
				if user, next := issuer.rotate(cookie.Value); user != "" {
					give(w, next)
					html("<title>"+user+"</title>")(w, r)
					return
				}
			}
			html(signInForm)(w, r)
		},
	}), issuer
}

// openIDApp is a single-page application whose login is only what oidc-client-ts has stored. The path names the store.
// Its greet() asks the server who the user is, and with an argument trades the refresh token for a new one first.
const openIDApp = `<script src="/npm/oidc-client-ts/dist/browser/oidc-client-ts.min.js"></script><script src="/npm/idb-keyval/dist/umd.js"></script>
<p id="state"></p><button onclick="manager.signinRedirect()">Enter</button><script>
const indexed = {getItem: async key => await idbKeyval.get(key) ?? null, setItem: idbKeyval.set, removeItem: idbKeyval.del};
const store = {indexedDB: indexed, sessionStorage, localStorage}[location.pathname.split('/').pop()];
const manager = new oidc.UserManager({
  authority: '{{other}}', client_id: 'app', redirect_uri: location.origin + location.pathname, automaticSilentRenew: false,
  metadata: {issuer: '{{other}}', authorization_endpoint: '{{other}}/authorize', token_endpoint: '{{other}}/token'},
  userStore: new oidc.WebStorageStateStore({store}),
});
if (location.search.includes('code=')) manager.signinCallback().then(() => state.textContent = 'Welcome');
const atStart = manager.getUser();
async function greet(renew) {
  if (!await atStart) return 'guest';
  const user = await (renew ? manager.signinSilent().catch(() => null) : manager.getUser());
  return user ? (await fetch('/me', {headers: {Authorization: user.access_token}})).text() : 'refused';
}
</script>`

// openIDSite serves openIDApp under /app/ at its URL. Its sign-in server, at Other, sets no cookie and rotates refresh tokens.
func openIDSite(t *testing.T) (site, *tokens) {
	issuer := &tokens{}
	return serve(t, routes{
		"/npm/":          http.StripPrefix("/npm/", http.FileServer(http.Dir("../node_modules"))),
		"/app/":          openIDApp,
		"GET /authorize": signInForm,
		"POST /authorize": func(w http.ResponseWriter, r *http.Request) {
			answer := url.Values{"code": {issuer.issue(r.FormValue("user"))}, "state": {r.FormValue("state")}}
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusSeeOther)
		},
		"/token": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			w.Header().Set("Content-Type", "application/json")
			user, next := issuer.rotate(r.FormValue("code") + r.FormValue("refresh_token"))
			if user == "" {
				http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
				return
			}
			claims := fmt.Sprintf(`{"sub": %q, "aud": "app", "exp": %d}`, user, time.Now().Add(time.Hour).Unix())
			_ = json.NewEncoder(w).Encode(args{
				"id_token":     "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".",
				"access_token": "access of " + user, "refresh_token": next, "token_type": "Bearer", "expires_in": 3600,
			})
		},
		"/me": func(w http.ResponseWriter, r *http.Request) {
			saying(strings.TrimPrefix(r.Header.Get("Authorization"), "access of "))(w, r)
		},
	}), issuer
}

func (c *client) signInWithOpenID(app, user string) {
	c.t.Helper()
	c.open(app)
	c.ok("click", args{"uid": `button "Enter"`})
	c.ok("fill", args{"uid": `textbox "User"`, "value": user})
	c.ok("click", args{"uid": `button "Sign in"`})
	c.ok("wait_for", args{"text": []string{"Welcome"}})
}

// text is eval for a string.
func (c *client) text(expression string) string {
	c.t.Helper()
	value, _ := strconv.Unquote(c.eval(expression))
	return value
}

// at opens a page, and returns the client.
func (c *client) at(url string) *client {
	c.t.Helper()
	c.open(url)
	return c
}
