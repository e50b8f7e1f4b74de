package remote

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// echoingCache refuses every request, and is careless enough to quote the token.
type echoingCache struct {
	repb.UnimplementedActionCacheServer
}

func (echoingCache) GetActionResult(ctx context.Context, request *repb.GetActionResultRequest) (*repb.ActionResult, error) {
	token := metadata.ValueFromIncomingContext(ctx, "x-token")
	return nil, status.Errorf(codes.PermissionDenied, "%v may not read %s", token, request.GetInstanceName())
}

func TestClientCertificateAndHeadersOverGRPC(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	file := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	must(t, errors.Join(certificateErr, keyErr, os.WriteFile(file, both, 0o600)))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	settings := Settings{Cache: "grpcs://" + listener.Addr().String(), Instance: "main", CA: file, Certificate: file, Key: file, Headers: []string{"X-Token: hunter2"}}
	config, err := settings.tlsConfig()
	must(t, err)
	config.ClientCAs, config.ClientAuth = config.RootCAs, tls.RequireAndVerifyClientCert
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(config)))
	repb.RegisterActionCacheServer(server, echoingCache{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	m := newMachine(t, settings)
	m.Lookup(keyOf(0))
	m.requireWarning(t, "[***] may not read main")
}
