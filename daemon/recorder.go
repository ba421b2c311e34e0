package daemon

import (
	"context"

	"cdmcp-mux/internal/ui/popup"
)

// record gives an order to the recorder of the profile that the command names, or of the only one.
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
