package suite

import "time"

// Endpoint is the [endpoint] section.
type Endpoint struct {
	URL string `toml:"url"`
	// Protocol is empty when it is to be inferred from the URL.
	Protocol string `toml:"protocol"`
	Model    string `toml:"model"`
	// APIKeyEnv names the variable that holds the key. When it is set, the key is required.
	APIKeyEnv string        `toml:"api_key_env"`
	Timeout   time.Duration `toml:"timeout"`
}
