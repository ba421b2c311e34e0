package logins

import (
	"context"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"cdmcp-mux/internal/browser/cdp"
)

// Jar is the cookies and storage of one context of a browser.
type Jar struct {
	Browser *cdp.Session
	Context cdptypes.BrowserContextID // "" for the profile itself
}

func (j Jar) cookies(ctx context.Context) (State, error) {
	listed, err := cdp.Call(ctx, j.Browser, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: j.Context})
	state := make(State, len(listed.Cookies))
	for _, c := range listed.Cookies {
		if c.PartitionKeyOpaque { // such a cookie lasts only as long as its frame
			continue
		}
		read := cookie{Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Expires: c.Expires, HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: string(c.SameSite)}
		if key := c.PartitionKey; key != nil {
			read.PartitionKey, read.CrossSiteAncestor = key.TopLevelSite, &key.HasCrossSiteAncestor
		}
		state.addCookie(read)
	}
	return state, err
}

// changeCookies applies the changes to cookies. Chrome may drop one silently, so only reading them back tells what it has.
func (j Jar) changeCookies(ctx context.Context, changed changes) error {
	var params []*network.CookieParam
	for key, c := range changed {
		switch {
		case !key.isCookie():
		case c.after != nil:
			params = append(params, cookieParam(key, *c.after))
		default:
			expired := *c.before
			expired.expires = 1
			params = append(params, cookieParam(key, expired))
		}
	}
	return j.setCookies(ctx, params)
}

// setCookies bisects a refused batch, because one bad cookie makes Chrome set none.
func (j Jar) setCookies(ctx context.Context, cookies []*network.CookieParam) error {
	if len(cookies) == 0 {
		return nil
	}
	if err := cdp.Do(ctx, j.Browser, storage.SetCookies, storage.SetCookiesParams{BrowserContextID: j.Context, Cookies: cookies}); !cdp.Refused(err) {
		return err
	}
	if len(cookies) == 1 {
		return nil
	}
	if err := j.setCookies(ctx, cookies[:len(cookies)/2]); err != nil {
		return err
	}
	return j.setCookies(ctx, cookies[len(cookies)/2:])
}

func cookieParam(key Key, e Entry) *network.CookieParam {
	param := &network.CookieParam{
		Name: key.name, Value: e.value, Domain: key.domain, Path: key.path, Secure: e.secure, HTTPOnly: e.httpOnly,
		SameSite: network.CookieSameSite(e.sameSite), Expires: cdptypes.TimeSinceEpoch(e.expires),
	}
	if top := key.place.TopLevelSite; top != "" {
		param.PartitionKey = &network.CookiePartitionKey{TopLevelSite: top, HasCrossSiteAncestor: e.crossSiteAncestor}
	}
	return param
}
