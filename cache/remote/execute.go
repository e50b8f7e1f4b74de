package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/process"
)

// queuePatience is how many timeouts an action may wait for a worker.
const queuePatience = 30

// ErrLocal says that the farm did not run a job, which should run on this machine instead. If that is worth a
// warning, one has been given.
var ErrLocal = errors.New("the build farm did not run it")

// A Job is a run of a program, with what the step's key says of installed programs. A worker runs it only if its own
// are the same.
type Job struct {
	process.Spec
	// Programs has each program that Installed lists, and each that the shell command names by its absolute path.
	Programs map[string]digest.Digest
	// Version, unless nil, is a version_cmd that must print VersionOutput on the worker. Its inputs are among the job's.
	Version       *Job
	VersionOutput []byte
	Project       string // the real root, for hints
}

// A File is an output of a job. Its content is in the store.
type File struct {
	Path       string
	Digest     digest.Digest
	Size       int64
	Executable bool
}

// Execute runs a job on the farm, with the results and errors of process.Runner.Run, or returns ErrLocal.
func (c *Client) Execute(job Job) ([]File, process.Outcome, error) {
	files, outcome, err := c.execute(&job)
	if local, ok := errors.AsType[localError](err); ok {
		err = local.error
	} else if errors.Is(err, errCorrupt) || errors.Is(err, errNotFound) {
		c.warnOnce(c.farm.url.Host, fmt.Sprintf("the build farm at %s sent a damaged or incomplete result, so its step runs here", c.farm.url))
		err = ErrLocal
	} else if errors.Is(err, errCut) {
		err = ErrLocal
	}
	return files, outcome, err
}

func (c *Client) execute(job *Job) (_ []File, outcome process.Outcome, err error) {
	// What pass_env forwards may be secret, and an action is there for all to read.
	if !c.Executes() || len(job.PassEnv) > 0 || job.Validate() != nil {
		return nil, outcome, ErrLocal
	}
	select {
	case c.jobs <- struct{}{}:
		defer func() { <-c.jobs }()
	case <-c.runs.ctx.Done():
		return nil, outcome, ErrLocal
	}
	blobs, err := c.actionFor(job)
	if err != nil {
		return nil, outcome, ErrLocal // a local run meets the same trouble and says it better, or is not hindered by it
	}
	response, err := c.runs.perform(blobs)
	if err != nil {
		return nil, outcome, err
	}
	result := response.GetResult()
	var log process.Log
	stdout, outErr := c.runs.inlineOr(nil, result.GetStdoutDigest())
	stderr, errErr := c.runs.inlineOr(nil, result.GetStderrDigest())
	if result.GetStdoutDigest() == nil {
		stdout = result.GetStdoutRaw()
	}
	_, _ = log.Write(append(stdout, stderr...))
	const timedOut, cannotStart = 124, 126
	switch code := result.GetExitCode(); {
	case job.Timeout > 0 && (code == timedOut || codes.Code(response.GetStatus().GetCode()) == codes.DeadlineExceeded):
		return nil, outcome, job.TimedOut(log.Bytes())
	case outErr != nil || errErr != nil:
		return nil, outcome, cmp.Or(outErr, errErr)
	case outputFile(result, startedFile) == nil || code < 0 || code >= cannotStart || response.GetStatus().GetCode() != 0:
		reason := cmp.Or(lastLine(log.Bytes()), response.GetStatus().GetMessage(), fmt.Sprint("exit status ", code))
		c.warnOnce(c.farm.url.Host, fmt.Sprintf("a worker of the build farm at %s cannot run some steps, so they run here: %s", c.farm.url, c.farm.scrub(reason)))
		return nil, outcome, ErrLocal
	case code != 0:
		return nil, outcome, job.Failed(fmt.Sprintf("exit status %d on the build farm", code), log.Bytes(), job.Project)
	}
	return c.collect(job, result, log.Bytes())
}

// perform uploads an action, whose blob is the last, and has it executed.
func (l *line) perform(blobs []blob) (*repb.ExecuteResponse, error) {
	operation := ""
	for attempt := 0; ; attempt++ {
		if err := l.send(blobs); err != nil {
			return nil, err
		}
		response, err := l.await(blobs[len(blobs)-1].address, &operation)
		if failure := status.ErrorProto(response.GetStatus()); err == nil && status.Code(failure) != codes.DeadlineExceeded {
			err, operation = failure, ""
		}
		if err == nil {
			return response, nil
		}
		pause, again := retryAfter(err, attempt)
		if code := status.Code(err); code == codes.FailedPrecondition || code == codes.NotFound || code == codes.Internal {
			// An input was evicted, which some servers call internal, or the operation was forgotten.
			again, operation = true, ""
			for _, b := range blobs {
				l.sent.Delete(b.address)
			}
		}
		if !again || attempt == attempts-1 || pause > l.timeout {
			return nil, l.fail(err)
		}
		l.sleep(pause)
	}
}

// await starts an action, or rejoins its operation if that has a name already, and waits for the response.
func (l *line) await(action address, operation *string) (*repb.ExecuteResponse, error) {
	g := l.transport.(*grpcTransport)
	ctx, cancel := context.WithCancel(l.ctx)
	defer cancel()
	var queued atomic.Bool
	go l.watch(ctx, &queued)
	var stream interface {
		Recv() (*longrunningpb.Operation, error)
	}
	var err error
	if *operation == "" {
		stream, err = repb.NewExecutionClient(g).Execute(ctx, &repb.ExecuteRequest{InstanceName: g.instance, ActionDigest: action.proto()})
	} else {
		stream, err = repb.NewExecutionClient(g).WaitExecution(ctx, &repb.WaitExecutionRequest{Name: *operation})
	}
	for err == nil {
		var update *longrunningpb.Operation
		if update, err = stream.Recv(); err != nil {
			break
		}
		*operation = update.GetName()
		if update.GetDone() {
			response := &repb.ExecuteResponse{}
			if update.GetError() != nil {
				return &repb.ExecuteResponse{Status: update.GetError()}, nil
			}
			return response, update.GetResponse().UnmarshalTo(response)
		}
		var metadata repb.ExecuteOperationMetadata
		queued.Store(update.GetMetadata().UnmarshalTo(&metadata) == nil && metadata.GetStage() == repb.ExecutionStage_QUEUED)
	}
	if !l.alive() && *operation != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second/2)
		defer cancel()
		_, _ = longrunningpb.NewOperationsClient(g).CancelOperation(ctx, &longrunningpb.CancelOperationRequest{Name: *operation}) // servers need not have it
	}
	if errors.Is(err, io.EOF) {
		err = status.Error(codes.Unavailable, "it hung up before the action was done")
	}
	return nil, err
}

// watch cuts the line if the server stops answering, or has no worker, while an action is in flight. The action's
// own stream may rightly be silent for hours.
func (l *line) watch(ctx context.Context, queued *atomic.Bool) {
	ticker := time.NewTicker(l.timeout)
	defer ticker.Stop()
	for waited := 1; ; waited++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if queued.Load() && waited >= queuePatience {
			_ = l.fail(fmt.Errorf("no worker took an action in %s; check --remote-platform", queuePatience*l.timeout))
		}
		_ = l.call(func(ctx context.Context, _ func()) error { _, err := l.transport.batchLimit(ctx); return err })
	}
}
