// Package machine tests start, status and stop with real processes, each in a home folder of its own.
package machine
