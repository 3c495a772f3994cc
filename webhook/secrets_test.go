package webhook

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSecretValuesAppearNowhere(t *testing.T) {
	review := foreignWrite(t, "secret-edit")
	var values []string
	for i, object := range []string{"object", "oldObject"} {
		// The recorded values are words that a message may have too.
		plain := fmt.Sprint("hunter", i)
		encoded := base64.StdEncoding.EncodeToString([]byte(plain))
		review = strings.ReplaceAll(review, valueAt(t, review, "request", object, "data", "password"), encoded)
		values = append(values, encoded, plain)
	}
	f := newFixture(t)
	f.policy.Spec.LogValues = true
	var output bytes.Buffer
	post := func(body string) {
		response := f.post(strings.NewReader(body))
		output.Write(response.Body.Bytes())
	}
	// Every way of breaking the review off takes another path to an error.
	for end := len(review); end > 0; end-- {
		post(review[:end])
	}
	cutOff := f.errorCount(causeAnalysis)
	// So does each damage to managedFields in JSON that is still valid, with a value where a parser might quote it.
	for _, at := range regexp.MustCompile(`"(managedFields|fieldsV1|f:\w+|time|operation)":`).FindAllStringIndex(review, -1) {
		for _, damage := range []string{`"%s"`, `["%s"]`, `{"%s":{}}`, `{"k:%s":{}}`, `{"v:%s":{}}`, `{"f:a":"%s"}`} {
			post(review[:at[1]] + fmt.Sprintf(damage, values[0]) + `,"f:moved":` + review[at[1]:])
		}
	}
	require.Greater(t, f.errorCount(causeAnalysis), cutOff)
	require.NotEmpty(t, f.records())
	require.Zero(t, f.errorCount(causePanic))
	output.WriteString(f.stdout.String() + f.stderr.String())
	for _, value := range values {
		assert.NotContains(t, output.String(), value)
	}
}
