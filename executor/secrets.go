package executor

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// surelySecretBytes is the length from which a secret is also taken out of replies and
// addresses. A shorter one, such as "ollama" or "EMPTY", may be there as a plain word.
const surelySecretBytes = 16

// secretsOf lists what a server could echo of the credentials that it is sent, longest first.
func secretsOf(base *url.URL, key string) []string {
	secrets := []string{key}
	if user := base.User; user != nil {
		password, _ := user.Password()
		secrets = append(secrets, password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
		if password == "" { // the name is then the token
			secrets = append(secrets, user.Username())
		}
	}
	for name, values := range base.Query() {
		if name != "api-version" {
			secrets = append(secrets, values...)
		}
	}
	for _, secret := range secrets {
		secrets = append(secrets, url.QueryEscape(secret))
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

// redact takes the secrets of at least so many bytes out of text.
func (r *remote) redact(text string, bytes int) string {
	for _, secret := range r.secrets {
		if len(secret) >= bytes {
			text = strings.ReplaceAll(text, secret, "[key]")
		}
	}
	return text
}
