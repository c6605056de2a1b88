package foreign

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/loosejson"
)

// sglangResult has the lists of vllm's, from whose benchmark it descends, and no date or start times.
type sglangResult struct {
	vllmResult
	// RateOrTrace takes the place of Rate. It is the word "trace" where a recorded trace set the pace.
	RateOrTrace gjson.Result `json:"request_rate"`
	// Server holds the server's settings, if that is SGLang too.
	Server struct {
		Name string `json:"served_model_name"`
		Path string `json:"model_path"`
	} `json:"server_info"`
}

func sglangRun(object *gjson.Result) (Run, error) {
	result, err := decode[sglangResult](object)
	if err != nil {
		return Run{}, err
	}
	result.Model = cmp.Or(result.Server.Name, result.Server.Path)
	if strings.EqualFold(result.RateOrTrace.Str, "trace") {
		return result.run(Load{Arrivals: "trace"})
	}
	result.Rate, _, err = loosejson.Number(&result.RateOrTrace)
	if err != nil {
		return Run{}, errors.New(`needs its request_rate to be a number or "trace"`)
	}
	return result.run(result.load())
}
