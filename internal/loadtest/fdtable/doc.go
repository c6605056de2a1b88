// Package fdtable sizes the process's table of file descriptors before anything is timed.
package fdtable
