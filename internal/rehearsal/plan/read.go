package plan

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// Read opens a plan that was saved as JSON. Its reasons are the saved words.
func Read(source io.Reader) (*Plans, error) {
	plans := &Plans{}
	if err := manifest.DecodeJSON(source, plans); err != nil {
		return nil, fmt.Errorf("%w; give what `fieldwatch plan -o json` prints", err)
	}
	switch {
	case plans.Plans == nil:
		return nil, errors.New("it is not a plan; give what `fieldwatch plan -o json` prints")
	case plans.Schema != schemaVersion:
		return nil, fmt.Errorf("it has the schema %d, and this fieldwatch reads %d", plans.Schema, schemaVersion)
	}
	for i := range plans.Plans {
		p := &plans.Plans[i]
		if p.APIVersion == "" || p.Kind == "" || p.Name == "" {
			return nil, fmt.Errorf("plan %d lacks its object's apiVersion, kind or name", i+1)
		}
		p.WithoutPatchWhy, p.AfterPatchWhy, p.Fault = quoted(p.WithoutPatchReason), quoted(p.AfterPatchReason), quoted(p.Error)
		for _, loss := range p.Losses {
			p.LossesWhy = append(p.LossesWhy, quoted(loss))
		}
		for j := range p.Fields {
			p.Fields[j].Why = quoted(p.Fields[j].Reason)
		}
	}
	return plans, nil
}

func quoted(sentence string) reason.Reason {
	if sentence == "" {
		return reason.Reason{}
	}
	return reason.Reason{Code: reason.Quoted, About: strings.TrimSuffix(sentence, ".")}
}
