package daemon

import (
	"context"

	"cdmcp-mux/internal/ui/popup"
)

// record gives an order to the recorder of the profile that the command names, or of the only one.
func record(do func(popup.Recorder, context.Context, string) (string, error)) func(order, context.Context) (report, error) {
	return func(o order, ctx context.Context) (report, error) {
		profile, err := o.host.Extensions.Find(ctx, o.hello.Options.Launch.ExtensionName)
		if err != nil {
			return report{}, err
		}
		said, err := do(popup.Recorder{Profile: profile}, ctx, o.Scenario)
		return report{text: said}, err
	}
}
