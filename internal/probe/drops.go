package probe

import "sync"

const (
	// trialDrops sizes a trial: a server that drops on new connections as it does on kept ones would drop so many of it.
	trialDrops = 3
	// All trials together send at most mostTried requests, and one more for each sentPerTried that were sent.
	mostTried    = 20
	sentPerTried = 10
)

// drops tells a stale connection from a server that drops requests. On a kept connection the two look
// alike, so when drops recur, a trial sends some requests on new connections, which cannot be stale.
type drops struct {
	mutex sync.Mutex
	// doubtful counts the drops that a stale connection would explain, and certain the others.
	sent, doubtful, certain int
	// tried counts the requests of trials so far, and trialLeft those that are still to go.
	tried, trialLeft int
}

func (d *drops) noteSent() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.sent++
}

// noteDrop starts a trial at the 2nd, 4th, 8th... doubtful drop, so that a server with stale connections pays for few.
func (d *drops) noteDrop(couldBeStale bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !couldBeStale {
		d.certain++
		d.trialLeft = 0
		return
	}
	d.doubtful++
	if powerOfTwo := d.doubtful&(d.doubtful-1) == 0; powerOfTwo && d.doubtful > 1 && d.certain == 0 {
		d.trialLeft = min(trialDrops*d.sent/d.doubtful, mostTried+d.sent/sentPerTried-d.tried)
	}
}

func (d *drops) onTrial() bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.trialLeft > 0
}

func (d *drops) endTrial() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.trialLeft = 0
}

// takeTrial reports whether the next request is one of a trial.
func (d *drops) takeTrial() bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.trialLeft <= 0 {
		return false
	}
	d.trialLeft--
	d.tried++
	return true
}

// mayBeStale reports whether a drop on a kept connection can still be put down to the connection.
func (d *drops) mayBeStale() bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.doubtful <= 1 || d.certain == 0
}
