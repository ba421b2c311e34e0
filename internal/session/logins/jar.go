package logins

import (
	"context"
	"slices"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"cdmcp-mux/internal/browser/cdp"
)

// Jar is the cookies and localStorage of one context of a browser.
type Jar struct {
	Browser *cdp.Session
	Context cdptypes.BrowserContextID // "" for the profile itself
}

// Read returns all cookies, and the localStorage of these origins.
func (j Jar) Read(ctx context.Context, origins []string) (state State, err error) {
	listed, err := cdp.Call(ctx, j.Browser, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: j.Context})
	if err != nil {
		return state, err
	}
	for _, c := range listed.Cookies {
		if !c.PartitionKeyOpaque { // such a cookie lasts only as long as its frame
			state.Cookies = append(state.Cookies, fromChrome(c))
		}
	}
	state.Origins, err = j.readLocalStorage(ctx, origins)
	return state, err
}

// Write adds the cookies, and replaces each origin's localStorage. It returns the cookies that Chrome has refused.
func (j Jar) Write(ctx context.Context, state State) (refused []Cookie, err error) {
	if refused, err = j.setCookies(ctx, state.WithoutExpired().Cookies); err != nil {
		return nil, err
	}
	return refused, j.writeLocalStorage(ctx, state.Origins)
}

// Remove deletes the cookies, and all that the origins have stored.
func (j Jar) Remove(ctx context.Context, state State) error {
	dead := slices.Clone(state.Cookies)
	for i := range dead {
		dead[i].Expires = 1
	}
	if _, err := j.setCookies(ctx, dead); err != nil {
		return err
	}
	return j.visit(ctx, state.OriginNames(), func(page *cdp.Session, i int) error {
		return cdp.Do(ctx, page, storage.ClearDataForOrigin, storage.ClearDataForOriginParams{
			Origin: state.Origins[i].Origin, StorageTypes: "local_storage,indexeddb,cache_storage,service_workers,file_systems",
		})
	})
}

// setCookies bisects a refused batch, because one bad cookie makes Chrome set none.
func (j Jar) setCookies(ctx context.Context, cookies []Cookie) (refused []Cookie, err error) {
	if len(cookies) == 0 {
		return nil, nil
	}
	params := storage.SetCookiesParams{BrowserContextID: j.Context}
	for _, c := range cookies {
		params.Cookies = append(params.Cookies, c.toChrome())
	}
	if err := cdp.Do(ctx, j.Browser, storage.SetCookies, params); !cdp.Refused(err) {
		return nil, err
	}
	if len(cookies) == 1 {
		return cookies, nil
	}
	if refused, err = j.setCookies(ctx, cookies[:len(cookies)/2]); err != nil {
		return nil, err
	}
	more, err := j.setCookies(ctx, cookies[len(cookies)/2:])
	return slices.Concat(refused, more), err
}

func fromChrome(c *network.Cookie) Cookie {
	cookie := Cookie{Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Expires: c.Expires, HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: string(c.SameSite)}
	if key := c.PartitionKey; key != nil {
		cookie.PartitionKey, cookie.CrossSiteAncestor = key.TopLevelSite, &key.HasCrossSiteAncestor
	}
	return cookie
}

func (c Cookie) toChrome() *network.CookieParam {
	param := &network.CookieParam{
		Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly, SameSite: network.CookieSameSite(c.SameSite),
		Expires: cdptypes.TimeSinceEpoch(max(c.Expires, 0)),
	}
	if c.PartitionKey != "" {
		param.PartitionKey = &network.CookiePartitionKey{TopLevelSite: c.PartitionKey, HasCrossSiteAncestor: c.CrossSiteAncestor == nil || *c.CrossSiteAncestor}
	}
	return param
}
