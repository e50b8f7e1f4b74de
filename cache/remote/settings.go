package remote

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Defaults for the Settings that are left at zero.
const (
	DefaultJobs    = 64
	DefaultTimeout = 10 * time.Second
)

// Settings say which servers to use, and how.
type Settings struct {
	Cache    string // grpc://, grpcs://, http:// or https://
	Exec     string // grpc:// or grpcs://
	Upload   bool   // write to Cache too
	Instance string
	Platform []string // "name=value"
	Jobs     int      // actions on the farm at a time

	Headers          []string      // "Name: value" or "Name=value"
	CA               string        // a PEM file of authorities to trust instead of the system's
	Certificate, Key string        // PEM files of the client
	Timeout          time.Duration // of a request, and of a pause in a stream
}

// An endpoint is a server's address with all that is needed to talk to it.
type endpoint struct {
	url     *url.URL // without user or query, which may be secret
	query   string
	tls     *tls.Config // nil for plain text
	headers [][2]string
	secrets []string
}

func (e *endpoint) isHTTP() bool { return strings.HasPrefix(e.url.Scheme, "http") }

// scrub takes secrets out of a message, which may quote what the server said.
func (e *endpoint) scrub(text string) string {
	for _, secret := range e.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

// endpoint checks the settings for one address. Its errors quote neither address nor headers.
func (s *Settings) endpoint(flag, address string) (*endpoint, error) {
	// Such a password would end the host early, and the rest of it be taken for a server or a path, and be printed.
	if _, rest, _ := strings.Cut(address, "://"); strings.ContainsAny(rest[:max(strings.LastIndexByte(rest, '@'), 0)], "/?#") {
		return nil, fmt.Errorf("%s has an @ after a /, ? or #; in a user name or password write these as %%2F, %%3F and %%23, and elsewhere @ as %%40", flag)
	} else if strings.Contains(rest, "#") {
		return nil, fmt.Errorf("%s has a #; put a comment on a line of its own", flag)
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || !slices.Contains([]string{"grpc", "grpcs", "http", "https"}, u.Scheme) {
		return nil, fmt.Errorf("%s must be a URL such as grpcs://cache.example.com:443 or https://cache.example.com/galley", flag)
	}
	e := &endpoint{url: &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(u.Path, "/")}, query: u.RawQuery, secrets: []string{u.RawQuery}}
	if !e.isHTTP() && e.url.Path != "" {
		return nil, fmt.Errorf("a gRPC URL in %s takes no path; name the instance with --remote-instance", flag)
	}
	for i, header := range s.Headers {
		at := strings.IndexAny(header, ":=")
		name, value := strings.TrimSpace(header[:max(at, 0)]), strings.TrimSpace(header[at+1:])
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf(`remote header %d is not of the form "Name: value"`, i+1)
		}
		e.addHeader(name, value)
	}
	if u.User != nil {
		password, _ := u.User.Password()
		e.addHeader("Authorization", basicAuth(u.User.Username(), password))
		e.secrets = append(e.secrets, password)
	}
	if strings.HasSuffix(u.Scheme, "s") {
		e.tls, err = s.tlsConfig()
	} else if s.CA != "" || s.Certificate != "" {
		err = fmt.Errorf("certificates are set, but %s does not use TLS; write %ss://", flag, u.Scheme)
	}
	return e, err
}

func basicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func (e *endpoint) addHeader(name, value string) {
	e.headers = append(e.headers, [2]string{strings.ToLower(name), value})
	e.secrets = append(e.secrets, value, value[strings.LastIndexByte(value, ' ')+1:]) // the token after a scheme
}

func (s *Settings) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA != "" {
		pem, err := os.ReadFile(s.CA)
		if err != nil {
			return nil, fmt.Errorf("--remote-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--remote-ca: %s holds no PEM certificate", s.CA)
		}
	}
	if (s.Certificate == "") != (s.Key == "") {
		return nil, errors.New("--remote-cert and --remote-key go together")
	}
	if s.Certificate != "" {
		certificate, err := tls.LoadX509KeyPair(s.Certificate, s.Key)
		if err != nil {
			return nil, fmt.Errorf("--remote-cert and --remote-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
