// Package remotetest starts real cache servers and build farms on loopback, for tests and benchmarks.
package remotetest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

// The programs that Start knows.
const (
	BuildBox  = "buildbox-casd"
	Justbuild = "justbuild"
	Nginx     = "nginx"
)

const nginxConfig = `daemon off; master_process off; pid %[1]s/pid; error_log stderr;
events { worker_connections 1024; }
http {
	access_log off; client_max_body_size 0;
	client_body_temp_path %[1]s/tmp; proxy_temp_path %[1]s/tmp; fastcgi_temp_path %[1]s/tmp;
	uwsgi_temp_path %[1]s/tmp; scgi_temp_path %[1]s/tmp;
	server { listen %[2]s; root %[1]s/data; dav_methods PUT; create_full_put_path on; }
}
`

// A Server is a running program.
type Server struct {
	Scheme, Address string
	// Kill ends it at once, and may be called again.
	Kill func()
}

// URL returns the server's URL.
func (s *Server) URL() string { return s.Scheme + "://" + s.Address }

// Start starts a program from PATH with its data in dir, and waits until it listens.
func Start(program, dir string) (*Server, error) {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Scheme: "grpc", Address: probe.Addr().String()}
	probe.Close()
	host, port, _ := net.SplitHostPort(s.Address)
	var args []string
	switch program {
	case BuildBox:
		var runner string
		runner, err = exec.LookPath("buildbox-run-hosttools")
		args = []string{"--bind", s.Address, "--buildbox-run", runner, "--jobs", "4", "--cache-failures=false", dir}
	case Justbuild:
		args = []string{"execute", "--compatible", "-i", host, "-p", port, "--local-build-root", dir}
	case Nginx:
		config := filepath.Join(dir, "nginx.conf")
		err = os.WriteFile(config, fmt.Appendf(nil, nginxConfig, dir, s.Address), 0o666)
		s.Scheme, args = "http", []string{"-e", "stderr", "-p", dir, "-c", config}
	}
	if err != nil {
		return nil, err
	}
	var log bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr, cmd.WaitDelay = &log, 100*time.Millisecond
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.Kill = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", s.Address); err == nil {
			return s, conn.Close()
		}
	}
	s.Kill()
	return nil, fmt.Errorf("%s did not start: %s", program, &log)
}
