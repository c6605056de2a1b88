package ledger

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tokenlag/tokenlag/internal/text/textfile"
)

// A field stores the value of one key in the decoder's draft.
type field func(*decoder, *gjson.Result) error

var fieldsByFoldedKey = func() map[string]field {
	folded := make(map[string]field, len(fields))
	for key, set := range fields {
		folded[textfile.FoldKey(key)] = set
	}
	return folded
}()

var fields = map[string]field{
	"v":              func(d *decoder, v *gjson.Result) error { return count(v, &d.draft.V) },
	"round":          func(d *decoder, v *gjson.Result) error { return d.name(v, &d.draft.Round) },
	"time":           (*decoder).time,
	"tag":            func(d *decoder, v *gjson.Result) error { return d.name(v, &d.draft.Tag) },
	"probe":          func(d *decoder, v *gjson.Result) error { return d.name(v, &d.draft.Probe) },
	"run":            func(d *decoder, v *gjson.Result) error { return optionalCount(v, &d.draft.run) },
	"cold":           func(d *decoder, v *gjson.Result) error { return flag(v, &d.draft.cold) },
	"arm":            (*decoder).arm,
	"attempt":        func(d *decoder, v *gjson.Result) error { return count(v, &d.draft.Attempt) },
	"planned_runs":   func(d *decoder, v *gjson.Result) error { return count(v, &d.draft.PlannedRuns) },
	"planned_probes": func(d *decoder, v *gjson.Result) error { return count(v, &d.draft.PlannedProbes) },

	"ok":     func(d *decoder, v *gjson.Result) error { return flag(v, &d.draft.ok) },
	"status": (*decoder).status,
	"error":  (*decoder).errorKind,

	"model":        func(d *decoder, v *gjson.Result) error { return d.name(v, &d.draft.Model) },
	"served_model": func(d *decoder, v *gjson.Result) error { return d.name(v, &d.draft.ServedModel) },
	"model_digest": func(d *decoder, v *gjson.Result) error { return d.name(v, &d.draft.ModelDigest) },
	"signals":      func(d *decoder, v *gjson.Result) error { return d.names(v, &d.draft.Signals) },

	"prompt_sha":  func(d *decoder, v *gjson.Result) error { return d.name(v, &d.draft.PromptSHA) },
	"request_sha": func(d *decoder, v *gjson.Result) error { return d.name(v, &d.draft.RequestSHA) },
	"max_tokens":  func(d *decoder, v *gjson.Result) error { return count(v, &d.draft.MaxTokens) },
	"cache":       func(d *decoder, v *gjson.Result) error { return d.name(v, &d.draft.Cache) },

	"ttft_ms":       func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.TTFT) },
	"first_text_ms": func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.FirstText) },
	"last_token_ms": func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.LastToken) },
	"gen_ms":        func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.Gen) },
	"total_ms":      func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.Total) },
	"path_tax":      func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.PathTax) },
	"gap_mean_ms":   func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.GapMean) },
	"gap_max_ms":    func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.GapMax) },
	"chunks_ms":     func(d *decoder, v *gjson.Result) error { return numbers(v, &d.draft.Chunks) },

	"input_tokens":            func(d *decoder, v *gjson.Result) error { return optionalCount(v, &d.draft.InputTokens) },
	"cached_tokens":           func(d *decoder, v *gjson.Result) error { return optionalCount(v, &d.draft.CachedTokens) },
	"output_tokens":           func(d *decoder, v *gjson.Result) error { return optionalCount(v, &d.draft.OutputTokens) },
	"hidden_reasoning_tokens": func(d *decoder, v *gjson.Result) error { return optionalCount(v, &d.draft.ReasoningTokens) },
	"tokens_estimated":        (*decoder).tokensEstimated,

	"dns_ms":        func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.DNS) },
	"tcp_ms":        func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.Connect) },
	"tls_ms":        func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.TLS) },
	"first_byte_ms": func(d *decoder, v *gjson.Result) error { return number(v, &d.draft.FirstByte) },
	"conn_reused":   func(d *decoder, v *gjson.Result) error { return flag(v, &d.draft.ConnReused) },

	"trace_id":  (*decoder).traceID,
	"stages_ms": (*decoder).stages,
	"labels":    func(d *decoder, v *gjson.Result) error { return d.names(v, &d.draft.Labels) },
	"versions":  func(d *decoder, v *gjson.Result) error { return d.names(v, &d.draft.Versions) },
	"load":      (*decoder).load,
}

func (d *decoder) arm(value *gjson.Result) error {
	switch strings.ToLower(strings.TrimSpace(value.String())) {
	case "":
	case string(ArmBase):
		d.draft.Arm = ArmBase
	case string(ArmHead):
		d.draft.Arm = ArmHead
	default:
		return errors.New(`must be "base" or "head"`)
	}
	return nil
}

// status also takes the word that some scripts write where there was no HTTP status.
func (d *decoder) status(value *gjson.Result) error {
	if count(value, &d.draft.Status) != nil && d.draft.Error == "" {
		return d.errorKind(value)
	}
	return nil
}

// errorKind keeps a kind. A script's own message, which may quote a prompt or a key, is only classified.
func (d *decoder) errorKind(value *gjson.Result) error {
	const longestKind = 24
	switch text := strings.ToLower(strings.TrimSpace(value.Str)); {
	case strings.Contains(text, "timeout"), strings.Contains(text, "timed out"):
		d.draft.Error = ErrorTimeout
	case text != "" && len(text) <= longestKind && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == "":
		d.draft.Error = ErrorKind(d.intern(text))
	}
	return nil
}

func (d *decoder) tokensEstimated(value *gjson.Result) error {
	var estimated Optional[bool]
	err := flag(value, &estimated)
	d.draft.TokensEstimated = estimated.Value
	return err
}

func (d *decoder) traceID(value *gjson.Result) error {
	d.draft.TraceID = strings.Clone(strings.TrimSpace(value.String()))
	return nil
}

func (d *decoder) stages(value *gjson.Result) (err error) {
	if !value.IsObject() {
		return errors.New(`must be an object, such as {"queue":12.5}`)
	}
	d.draft.Stages = map[string]float64{}
	value.ForEach(func(name, value gjson.Result) bool {
		var duration Optional[float64]
		if err = number(&value, &duration); duration.Known {
			d.draft.Stages[d.intern(name.Str)] = duration.Value
		}
		return err == nil
	})
	return err
}

// load leaves alone a key of that name that is no object: it is then some script's own.
func (d *decoder) load(value *gjson.Result) error {
	if !value.IsObject() {
		return nil
	}
	d.draft.Load = new(Load)
	if json.Unmarshal([]byte(value.Raw), d.draft.Load) != nil {
		return errors.New("is not as `tokenlag load` writes it")
	}
	return nil
}
