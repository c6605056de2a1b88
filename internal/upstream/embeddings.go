package upstream

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// OpenAI's own limit on inputs, and a width above any common model's.
	maxEmbeddingInputs = 2048
	maxDimensions      = 4096
	// The usual widths, which an app's index expects.
	smallDimensions, largeDimensions = 1536, 3072
	// embeddingSpeedup is how many times sooner than a first token an embedding comes.
	embeddingSpeedup = 4
)

type embeddingRequest struct {
	inputs     []string
	dimensions int
	asBase64   bool
}

func (r *request) embed(input string) {
	if len(r.embedding.inputs) <= maxEmbeddingInputs {
		r.embedding.inputs = append(r.embedding.inputs, input)
		r.prompt.addText(PartMessages, input)
	}
}

func (e *embeddingRequest) check() error {
	if len(e.inputs) == 0 || len(e.inputs) > maxEmbeddingInputs || e.dimensions > maxDimensions {
		return fmt.Errorf("tokenlag's scripted model embeds 1 to %d inputs, in at most %d dimensions", maxEmbeddingInputs, maxDimensions)
	}
	return nil
}

// vector has length 1, and is the same whenever the input is.
func (e *embeddingRequest) vector(input string) []float32 {
	seed := fnv.New64a()
	seed.Write([]byte(input))
	random := rand.New(rand.NewPCG(seed.Sum64(), 0))
	size := float32(1 / math.Sqrt(float64(e.dimensions)))
	vector := make([]float32, e.dimensions)
	for i := range vector {
		vector[i] = size * float32(2*random.IntN(2)-1)
	}
	return vector
}

func readEmbeddings(body gjson.Result, _ *http.Request) request {
	asked := request{model: body.Get("model").Str}
	usual := smallDimensions
	if strings.HasSuffix(asked.model, "embedding-3-large") {
		usual = largeDimensions
	}
	asked.embedding = &embeddingRequest{
		dimensions: cmp.Or(count(body.Get("dimensions")), usual), asBase64: body.Get("encoding_format").Str == "base64",
	}
	inputs := body.Get("input")
	if inputs.Get("0").Type == gjson.Number { // One input, as tokens.
		asked.embed(inputs.Raw)
		return asked
	}
	for input := range items(inputs) {
		asked.embed(input.Raw)
	}
	return asked
}

func writeEmbeddings(r reply) response {
	var data []object
	for i, input := range r.asked.embedding.inputs {
		var vector any = r.asked.embedding.vector(input)
		if r.asked.embedding.asBase64 {
			vector, _ = binary.Append(nil, binary.LittleEndian, vector) // It takes any slice of numbers.
		}
		data = append(data, object{"object": "embedding", "index": i, "embedding": vector})
	}
	usage := object{"prompt_tokens": r.input, "total_tokens": r.input}
	return response{whole: encode(object{"object": "list", "model": r.model, "data": data, "usage": usage})}
}

func readGeminiEmbeddings(body gjson.Result, from *http.Request) request {
	model, _ := geminiCall(from)
	asked := request{model: model, embedding: &embeddingRequest{}}
	for one := range items(either(body, "requests", "@this")) {
		asked.embedding.dimensions = cmp.Or(count(either(one, "outputDimensionality", "output_dimensionality")), largeDimensions)
		asked.embed(one.Get("content.parts").Raw)
	}
	return asked
}

func geminiVectors(e *embeddingRequest) (vectors []object) {
	for _, input := range e.inputs {
		vectors = append(vectors, object{"values": e.vector(input)})
	}
	return vectors
}

func writeGeminiEmbedding(r reply) response {
	return response{whole: encode(object{"embedding": geminiVectors(r.asked.embedding)[0]})}
}

func writeGeminiEmbeddings(r reply) response {
	return response{whole: encode(object{"embeddings": geminiVectors(r.asked.embedding)})}
}
