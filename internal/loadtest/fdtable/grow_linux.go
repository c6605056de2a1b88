package fdtable

import "syscall"

// most descriptors cost the kernel half a megabyte, and are as many as one address has ports.
const most = 1 << 16

// Grow makes room for as many descriptors as the process may open. Left to itself, Linux doubles
// the table when it is full, and each time stops all that opens a socket for up to 20 ms.
// A failure costs only those pauses.
func Grow() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return
	}
	highest := uintptr(min(limit.Cur, most) - 1)
	if spare, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(syscall.Stderr), syscall.F_DUPFD_CLOEXEC, highest); errno == 0 {
		_ = syscall.Close(int(spare))
	}
}
