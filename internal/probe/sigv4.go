package probe

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/tokenlag/tokenlag/internal/probe/wire"
)

// An awsSigner signs the requests to Bedrock when there is no bearer key.
type awsSigner struct {
	signer      *v4.Signer
	credentials aws.Credentials
	region      string
}

func (c *Client) setSigner(region string, getenv func(string) string) error {
	variable := func(name string) string { return strings.TrimSpace(getenv(name)) }
	credentials := aws.Credentials{
		AccessKeyID:     variable("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: variable("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    variable("AWS_SESSION_TOKEN"),
	}
	region = cmp.Or(region, wire.BedrockRegion(c.api.URL), variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"))
	switch {
	case credentials.AccessKeyID == "" && credentials.SecretAccessKey == "":
		c.keySource += ", or in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
		return nil // A gateway in front of Bedrock may need neither.
	case !credentials.HasKeys():
		return errors.New("signing for Bedrock needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and only one is set")
	case region == "":
		return fmt.Errorf("signing for Bedrock needs a region: set region in %s, or AWS_REGION", c.section)
	}
	c.signer = &awsSigner{signer: v4.NewSigner(), credentials: credentials, region: region}
	c.secrets = append(c.secrets, credentials.AccessKeyID, credentials.SecretAccessKey, credentials.SessionToken)
	c.keySource = "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN"
	return nil
}

func (s *awsSigner) sign(request *http.Request, body []byte) error {
	sum := sha256.Sum256(body)
	return s.signer.SignHTTP(request.Context(), s.credentials, request, hex.EncodeToString(sum[:]), "bedrock", s.region, time.Now())
}
