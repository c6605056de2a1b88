//go:build !linux

package upstream

var exactAlarm = plainAlarm
