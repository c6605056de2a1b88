package serve

import (
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func shell(line string) *exec.Cmd {
	command := exec.Command("cmd.exe")
	// cmd.exe does not read arguments the way that Go quotes them.
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`, CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return command
}

// A tree is a job object. Windows ends its processes when the handle closes, even if tokenlag is killed.
type tree struct{ job windows.Handle }

func startTree(command *exec.Cmd) (tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return tree{}, err
	}
	t := tree{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = t.start(command)
	}
	if err != nil {
		t.end()
	}
	return t, err
}

func (t tree) start(command *exec.Cmd) error {
	if err := command.Start(); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(command.Process.Pid))
	if err == nil {
		defer windows.CloseHandle(process)
		err = windows.AssignProcessToJobObject(t.job, process)
	}
	if err != nil {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	return err
}

func (t tree) end() { _ = windows.CloseHandle(t.job) }

// A guard cleans up if tokenlag is killed before it can. Windows has none, so a checkout then stays.
type guard struct{}

func onOurEnd(string, ...string) guard { return guard{} }

func (guard) dismiss() {}
