package remotetest

import (
	"bytes"
	"context"
	"net"
	"sync/atomic"
	"time"
)

// Faults are what a proxy does to the traffic.
type Faults struct {
	Delay   time.Duration // each way
	Corrupt []byte        // where the server sends this, a bit is flipped
	// Spent, unless nil, is called for each piece that the server sends past Budget bytes in all. The piece is dropped.
	Budget int64
	Spent  func()
}

// Proxy starts a TCP proxy on loopback in front of the server.
func (s *Server) Proxy(faults Faults) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	var total atomic.Int64
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", s.Address)
			if err != nil {
				client.Close()
				continue
			}
			context.AfterFunc(ctx, func() { client.Close(); server.Close() })
			go relay(ctx, server, client, Faults{Delay: faults.Delay}, nil)
			go relay(ctx, client, server, faults, &total)
		}
	}()
	return &Server{Scheme: s.Scheme, Address: listener.Addr().String(), Kill: func() { listener.Close(); cancel() }}, nil
}

// relay delays each piece from when it arrived, so that it adds latency and takes no bandwidth.
func relay(ctx context.Context, to, from net.Conn, faults Faults, total *atomic.Int64) {
	type piece struct {
		data []byte
		due  time.Time
	}
	pieces := make(chan piece, 4096)
	go func() {
		defer close(pieces)
		buffer := make([]byte, 256<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			if faults.Spent != nil && total.Add(int64(n)) > faults.Budget {
				faults.Spent()
				continue
			}
			data := bytes.Clone(buffer[:n])
			if at := bytes.Index(data, faults.Corrupt); at >= 0 && len(faults.Corrupt) > 0 {
				data[at] ^= 1
			}
			pieces <- piece{data, time.Now().Add(faults.Delay)}
		}
	}()
	defer to.Close()
	for p := range pieces {
		select {
		case <-time.After(time.Until(p.due)):
			_, _ = to.Write(p.data) // if that end has gone, the other relay closes this one
		case <-ctx.Done():
		}
	}
}
