package probe

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tokenlag/tokenlag/internal/suite"
)

// wantAuthorization signs a request as the server received it, by the published steps and without the SDK.
func wantAuthorization(r *http.Request, secret string) string {
	const (
		scope  = "20000101/eu-west-1/bedrock/aws4_request"
		signed = "content-length;content-type;host;x-amz-date;x-amz-security-token"
	)
	body, _ := io.ReadAll(r.Body)
	canonical := "POST\n" + strings.ReplaceAll(r.RequestURI, "%", "%25") + "\n\n"
	r.Header.Set("Host", r.Host)
	for name := range strings.SplitSeq(signed, ";") {
		canonical += name + ":" + r.Header.Get(name) + "\n"
	}
	canonical += fmt.Sprintf("\n%s\n%x", signed, sha256.Sum256(body))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n20000101T000000Z\n%s\n%x", scope, sha256.Sum256([]byte(canonical)))
	key := []byte("AWS4" + secret)
	for _, part := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("AWS4-HMAC-SHA256 Credential=test-id/%s, SignedHeaders=%s, Signature=%x", scope, signed, key)
}

func TestBedrockCredentials(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got, signature string
		pipes := serve(t, func(w http.ResponseWriter, r *http.Request) {
			got, signature = r.Header.Get("Authorization"), wantAuthorization(r, "test-secret")
			refuse(403, `{"message":"bad token test-session"}`)(w, r)
		})
		endpoint := suite.Endpoint{URL: "http://bedrock-runtime.eu-west-1.test", Model: "arn:profile/model:0"}
		environment := map[string]string{
			"AWS_ACCESS_KEY_ID": "test-id", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_SESSION_TOKEN": "test-session", "AWS_REGION": "us-east-1",
		}
		_, failure := pipes.client(t, endpoint, "", environment).Send(t.Context(), question)
		if got != signature {
			t.Errorf("\n got %s\nwant %s", got, signature)
		}
		checkText(t, failure.String(), "bad token [removed]", "AWS_ACCESS_KEY_ID")

		environment["AWS_BEARER_TOKEN_BEDROCK"] = "test-bearer"
		pipes.client(t, endpoint, "", environment).Send(t.Context(), question)
		if got != "Bearer test-bearer" {
			t.Errorf("with a bearer key, sent %s", got)
		}
	})
}

func TestBedrockSigningNeedsARegion(t *testing.T) {
	endpoint := suite.Endpoint{URL: testURL, Protocol: "bedrock", Model: "m"}
	_, err := NewClient(endpoint, "", func(name string) string {
		return map[string]string{"AWS_ACCESS_KEY_ID": "test-id", "AWS_SECRET_ACCESS_KEY": "test-secret"}[name]
	})
	checkText(t, fmt.Sprint(err), "AWS_REGION")
}
