package process

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// shell is a POSIX shell here too, so that a BUILD file means the same on every system.
func shell() (string, error) {
	path, err := exec.LookPath("sh")
	if err != nil {
		return "", errors.New("a cmd that is a string needs sh on PATH: install Git for Windows, or write cmd as a list")
	}
	return path, nil
}

// standardUtilities returns the folder of the shell, which is where its distribution keeps them.
func standardUtilities(string) (string, error) {
	folders := filepath.Join(os.Getenv("SystemRoot"), "System32")
	if path, err := shell(); err == nil {
		folders = filepath.Dir(path) + string(filepath.ListSeparator) + folders
	}
	return folders, nil
}

func systemEnvironment(w *workspace) []string {
	temp := filepath.Join(w.dir, tempFolder)
	return []string{"SystemRoot=" + os.Getenv("SystemRoot"), "TEMP=" + temp, "TMP=" + temp, "USERPROFILE=" + filepath.Join(w.dir, homeFolder)}
}

func openFile(path string, flag int, mode os.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag, mode)
}

// holdForks has nothing to hold: programs inherit only the handles that they are given.
func holdForks() (release func()) { return func() {} }

// A tree is a program and all that it starts: a job object, which also ends them if Galley dies.
type tree windows.Handle

func startTree(build func() *exec.Cmd) (*exec.Cmd, tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	cmd := build()
	// It starts suspended, so that it is in the job before it can start anything.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		if err = adopt(job, uint32(cmd.Process.Pid)); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		tree(job).close()
		return nil, 0, err
	}
	return cmd, tree(job), nil
}

// adopt puts a suspended process in a job, and lets it run.
func adopt(job windows.Handle, pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, pid)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// kill reports whether any process was left.
func (t tree) kill() bool {
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		times                             [4]int64
		faults, total, active, terminated uint32
	}
	err := windows.QueryInformationJobObject(windows.Handle(t), windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	_ = windows.TerminateJobObject(windows.Handle(t), 1)
	return err != nil || accounting.active > 0
}

func (t tree) close() { _ = windows.CloseHandle(windows.Handle(t)) }
