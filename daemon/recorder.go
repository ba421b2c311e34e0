package daemon

import (
	"context"

	"cdmcp-mux/internal/ui/popup"
)

// record returns a handler that calls the recorder of the named Chrome profile, or of the only connected one.
func record(do func(popup.Recorder, context.Context, string) (string, error)) func(controlRequest, context.Context) (report, error) {
	return func(r controlRequest, ctx context.Context) (report, error) {
		profile, err := r.host.Extensions.Find(ctx, r.hello.Options.Launch.ExtensionName)
		if err != nil {
			return report{}, err
		}
		message, err := do(popup.Recorder{Profile: profile}, ctx, r.Scenario)
		return report{text: message}, err
	}
}
