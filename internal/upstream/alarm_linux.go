package upstream

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// exactAlarm waits on a timer of the kernel's. On Linux, Go's own timers fire up to a millisecond late,
// because its poller sleeps in whole milliseconds.
func exactAlarm(ctx context.Context) (wait alarm, release func()) {
	descriptor, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return plainAlarm(ctx)
	}
	timer := os.NewFile(uintptr(descriptor), "timer")
	stop := context.AfterFunc(ctx, func() { _ = timer.SetReadDeadline(time.Now()) })
	expirations := make([]byte, 8)
	wait = func(deadline time.Time) error {
		left := time.Until(deadline)
		if left <= 0 {
			return ctx.Err()
		}
		if err := unix.TimerfdSettime(descriptor, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(left))}, nil); err != nil {
			return err
		}
		_, err := timer.Read(expirations)
		return err
	}
	return wait, func() {
		stop()
		_ = timer.Close()
	}
}
